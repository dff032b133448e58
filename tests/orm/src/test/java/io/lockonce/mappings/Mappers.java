package io.lockonce.mappings;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.InterceptorIgnore;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableLogic;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.annotation.Version;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import java.time.LocalDateTime;
import java.util.List;

/** MyBatis-Plus's entities and mappers, each with other rules. */
final class Mappers {
    /** They all have the same columns, so that only the mapping differs. */
    static final List<String> TABLES = List.of("ticket", "voucher", "coupon", "tariff", "ledger", "unmapped");

    static final String COLUMNS = "id BIGINT PRIMARY KEY, status VARCHAR(9) DEFAULT 'NEW', note VARCHAR(9),"
            + " tenant_id VARCHAR(9), deleted INT, removed CHAR(1), deleted_at TIMESTAMP NULL, lock_version INT,"
            + " changed TIMESTAMP NULL, revision INT";

    private Mappers() {}

    abstract static class Stateful {
        @TableId(type = IdType.INPUT)
        Long id;

        String status;
        String note;
    }

    @TableName("ticket")
    static class Ticket extends Stateful {
        @Version
        Integer lockVersion;

        @TableLogic(value = "0", delval = "1")
        Integer deleted;
    }

    /** Its {@code removed} is the logic-delete field of the global settings. */
    @TableName("voucher")
    static class Voucher extends Stateful {
        @Version
        LocalDateTime changed;

        String removed;
    }

    @TableName("coupon")
    static class Coupon extends Stateful {
        @TableLogic(value = "null", delval = "now()")
        LocalDateTime deletedAt;
    }

    /** The tenant handler ignores its table. */
    @TableName("tariff")
    static class Tariff extends Stateful {}

    /** Each tenant but the first has a table of its own for it. */
    @TableName("ledger")
    static class Ledger extends Stateful {}

    interface Tickets extends BaseMapper<Ticket> {}

    @InterceptorIgnore(tenantLine = "true")
    interface TicketsOfAllTenants extends BaseMapper<Ticket> {}

    interface Vouchers extends BaseMapper<Voucher> {}

    @InterceptorIgnore(tenantLine = "true")
    interface Coupons extends BaseMapper<Coupon> {}

    interface Tariffs extends BaseMapper<Tariff> {}

    interface Ledgers extends BaseMapper<Ledger> {}
}
