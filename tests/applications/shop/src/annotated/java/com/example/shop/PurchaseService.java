package com.example.shop;

import io.lockonce.lock.spring.DistributedLock;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class PurchaseService {

    private final ProductMapper products;
    private final PurchaseMapper purchases;
    private final Partners partners;

    PurchaseService(ProductMapper products, PurchaseMapper purchases, Partners partners) {
        this.products = products;
        this.purchases = purchases;
        this.partners = partners;
    }

    @DistributedLock(name = "product", key = "#productId")
    @Transactional
    public Purchase buy(long productId) {
        Product product = products.selectById(productId);
        if (product == null) {
            throw new ShopException(404, "No such product");
        }
        if (product.stock == 0) {
            throw new ShopException(601, "Sold out");
        }
        Purchase purchase = new Purchase();
        purchase.productId = productId;
        purchase.parcel = partners.bookParcel();
        purchases.insert(purchase);
        product.stock--;
        products.updateById(product);
        return purchase;
    }
}
