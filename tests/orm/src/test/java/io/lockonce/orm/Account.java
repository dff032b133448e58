package io.lockonce.orm;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
public class Account {
    @Id
    @TableId(type = IdType.INPUT)
    public Long id;

    public int balance;

    @jakarta.persistence.Version
    @com.baomidou.mybatisplus.annotation.Version
    public Integer version;
}
