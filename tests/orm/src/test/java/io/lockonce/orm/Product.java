package io.lockonce.orm;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;

@Entity
class Product {
    @Id
    long id;

    int stock;
    int views;

    @ManyToOne
    Product successor;
}
