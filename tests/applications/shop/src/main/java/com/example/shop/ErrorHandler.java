package com.example.shop;

import cn.dev33.satoken.exception.NotLoginException;
import org.slf4j.LoggerFactory;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Answers every failure with HTTP 200, and the cause in the envelope. */
@RestControllerAdvice
class ErrorHandler {

    @ExceptionHandler
    Result<Void> refused(ShopException e) {
        return Result.fail(e.code, e.getMessage());
    }

    @ExceptionHandler
    Result<Void> notLoggedIn(NotLoginException e) {
        return Result.fail(401, "Log in first");
    }

    @ExceptionHandler
    Result<Void> anythingElse(Exception e) {
        LoggerFactory.getLogger(ErrorHandler.class).error("A request failed", e);
        return Result.fail(500, e.getMessage());
    }
}
