CREATE TABLE IF NOT EXISTS lockonce_fence (
    id        VARCHAR(64) NOT NULL PRIMARY KEY,
    lock_name VARBINARY(1200) NOT NULL,
    token     BIGINT NOT NULL
);
