package com.example.shop;

class ShopException extends RuntimeException {

    final int code;

    ShopException(int code, String message) {
        super(message);
        this.code = code;
    }
}
