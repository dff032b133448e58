package com.example.shop;

import cn.dev33.satoken.stp.StpUtil;
import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Sa-Token sets no principal on the request, so the shop says who is calling. */
@Configuration(proxyBeanMethods = false)
class CallerConfiguration {

    @Bean
    CallerResolver callers() {
        return () -> new Caller(LoginController.tenant(), StpUtil.getLoginIdAsString());
    }
}
