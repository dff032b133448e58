package io.lockonce.orm;

import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Select;

@Mapper
@CacheNamespace(blocking = true)
interface BasketMapper {

    @Select("SELECT total FROM basket WHERE id = #{id}")
    int total(long id);
}
