package io.lockonce.orm;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;

/** Mapped by both ORMs. */
@Entity
public class Purchase {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    @TableId(type = IdType.AUTO)
    public Long id;

    @Column(length = 20)
    public String reference;

    static Purchase of(String reference) {
        Purchase purchase = new Purchase();
        purchase.reference = reference;
        return purchase;
    }
}
