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

INSERT INTO product (id, stock) SELECT 1, 100 WHERE NOT EXISTS (SELECT 1 FROM product WHERE id = 1);
