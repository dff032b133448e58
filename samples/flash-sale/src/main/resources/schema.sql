CREATE TABLE IF NOT EXISTS product (
    id    BIGINT PRIMARY KEY,
    stock INT NOT NULL
);

CREATE TABLE IF NOT EXISTS stock_segment (
    product_id BIGINT NOT NULL,
    segment    INT NOT NULL,
    units      INT NOT NULL,
    PRIMARY KEY (product_id, segment)
);

CREATE TABLE IF NOT EXISTS sale (
    id         BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    product_id BIGINT NOT NULL,
    buyer      VARCHAR(200) NOT NULL
);

CREATE TABLE IF NOT EXISTS flash_sale (
    id        BIGINT PRIMARY KEY,
    units     INT NOT NULL,
    remaining INT NOT NULL
);

CREATE TABLE IF NOT EXISTS flash_order (
    id         BIGINT PRIMARY KEY,
    sale_id    BIGINT NOT NULL,
    buyer      VARCHAR(200) NOT NULL,
    status     VARCHAR(20) NOT NULL,
    written_at TIMESTAMP WITH TIME ZONE DEFAULT CURRENT_TIMESTAMP NOT NULL
);

CREATE INDEX IF NOT EXISTS flash_order_buyer ON flash_order (sale_id, buyer);

CREATE TABLE IF NOT EXISTS id_worker (
    worker         INT PRIMARY KEY,
    reserved_until BIGINT NOT NULL
);

INSERT INTO product (id, stock) SELECT 1, 100 WHERE NOT EXISTS (SELECT 1 FROM product WHERE id = 1);
