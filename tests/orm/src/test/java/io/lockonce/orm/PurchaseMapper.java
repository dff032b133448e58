package io.lockonce.orm;

import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Select;

@Mapper
interface PurchaseMapper extends BaseMapper<Purchase> {
    @Select("SELECT stock FROM product WHERE id = #{id}")
    int stock(long id);
}
