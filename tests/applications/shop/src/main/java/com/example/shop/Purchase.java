package com.example.shop;

class Purchase {

    public Long id;
    public Long productId;
    public String parcel;
}
