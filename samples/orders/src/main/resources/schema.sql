-- A buyer may order the same thing twice, so no index here could tell a retry from a second order.
CREATE TABLE IF NOT EXISTS orders (
    id          BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    buyer       VARCHAR(200) NOT NULL,
    sku         VARCHAR(50) NOT NULL,
    quantity    INT NOT NULL,
    total_cents BIGINT NOT NULL,
    address     VARCHAR(200),
    status      VARCHAR(20) NOT NULL
);

CREATE TABLE IF NOT EXISTS payment (
    payment_id   VARCHAR(200) NOT NULL,
    order_id     BIGINT NOT NULL,
    amount_cents BIGINT NOT NULL
);

-- The last defence: it still holds after the idempotency record has expired or been deleted.
CREATE UNIQUE INDEX IF NOT EXISTS payment_once ON payment (payment_id);

-- What the buyer is told. It has no unique index, so an event that was applied twice would show.
CREATE TABLE IF NOT EXISTS notification (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    order_id BIGINT NOT NULL,
    step     VARCHAR(20) NOT NULL
);

CREATE TABLE IF NOT EXISTS stock (
    sku       VARCHAR(50) PRIMARY KEY,
    available INT NOT NULL,
    reserved  INT NOT NULL
);

INSERT INTO stock SELECT 'tea', 100, 0 WHERE NOT EXISTS (SELECT 1 FROM stock WHERE sku = 'tea');

-- A cancel that comes before its try leaves a row with only an id and a status.
CREATE TABLE IF NOT EXISTS reservation (
    id       VARCHAR(200) PRIMARY KEY,
    status   VARCHAR(20),
    sku      VARCHAR(50),
    quantity INT
);
