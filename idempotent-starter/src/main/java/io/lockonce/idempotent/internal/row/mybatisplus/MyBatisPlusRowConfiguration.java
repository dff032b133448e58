package io.lockonce.idempotent.internal.row.mybatisplus;

import com.baomidou.mybatisplus.core.mapper.Mapper;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import io.lockonce.idempotent.internal.row.EntityMapping;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;

/** Makes state machines and versions follow the mappings and interceptors of MyBatis-Plus. */
@AutoConfiguration
@ConditionalOnClass(MybatisPlusInterceptor.class)
public final class MyBatisPlusRowConfiguration {

    MyBatisPlusRowConfiguration() {}

    @Bean
    @Fallback
    SaveObserver lockonceMyBatisPlusSaves() {
        return new SaveObserver();
    }

    @Bean
    EntityMapping.Finder lockonceMyBatisPlusMappings(
            ObjectProvider<SqlSessionFactory> factories, ObjectProvider<Mapper<?>> mappers) {
        return new MyBatisPlusMappingFinder(factories, mappers);
    }
}
