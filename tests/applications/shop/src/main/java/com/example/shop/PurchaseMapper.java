package com.example.shop;

import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import org.apache.ibatis.annotations.Mapper;

@Mapper
interface PurchaseMapper extends BaseMapper<Purchase> {}
