package com.example.shop;

class Product {

    public Long id;
    public Integer stock;
}
