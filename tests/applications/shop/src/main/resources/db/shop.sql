CREATE TABLE IF NOT EXISTS product (
    id        BIGINT AUTO_INCREMENT PRIMARY KEY,
    tenant_id VARCHAR(20) NOT NULL,
    stock     INT NOT NULL
);

CREATE TABLE IF NOT EXISTS purchase (
    id         BIGINT PRIMARY KEY,
    tenant_id  VARCHAR(20) NOT NULL,
    product_id BIGINT NOT NULL,
    parcel     VARCHAR(40) NOT NULL
);

CREATE TABLE IF NOT EXISTS payment (
    id        BIGINT PRIMARY KEY,
    tenant_id VARCHAR(20) NOT NULL,
    invoice   VARCHAR(40) NOT NULL,
    charge    VARCHAR(40) NOT NULL
);
