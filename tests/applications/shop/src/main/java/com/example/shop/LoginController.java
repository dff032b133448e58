package com.example.shop;

import cn.dev33.satoken.stp.StpUtil;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Logs anybody in, since passwords would add nothing to the tests. Two tenants can each have a user of one name. */
@RestController
class LoginController {

    record Login(String tenant, String user) {}

    @PostMapping("/login")
    Result<String> login(@RequestBody Login login) {
        if (!login.tenant().matches("[a-z]{1,20}")) {
            throw new ShopException(400, "No such tenant");
        }
        StpUtil.login(login.user());
        StpUtil.getTokenSession().set("tenant", login.tenant());
        return Result.ok(StpUtil.getTokenValue());
    }

    static String tenant() {
        return StpUtil.getTokenSession().getString("tenant");
    }
}
