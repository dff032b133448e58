package com.example.shop;

class Payment {

    public Long id;
    public String invoice;
    public String charge;
}
