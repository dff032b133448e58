package com.example.shop;

/** The envelope of every response. */
record Result<T>(int code, String msg, T data) {

    static <T> Result<T> ok(T data) {
        return new Result<>(200, "OK", data);
    }

    static Result<Void> fail(int code, String msg) {
        return new Result<>(code, msg, null);
    }
}
