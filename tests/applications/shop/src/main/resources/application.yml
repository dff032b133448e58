spring:
  application:
    name: shop
  datasource:
    dynamic:
      druid:
        filters: stat,wall
      datasource:
        master:
          url: ${SHOP_DATABASE_URL}
          init:
            schema: classpath:db/shop.sql
        audit:
          url: ${AUDIT_DATABASE_URL}
          init:
            schema: classpath:db/audit.sql
