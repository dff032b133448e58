package com.example.shop;

import com.baomidou.dynamic.datasource.annotation.DS;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;

@Mapper
@DS("audit")
interface AuditMapper {

    @Insert("INSERT INTO audit_entry (invoice) VALUES (#{invoice})")
    void paid(String invoice);
}
