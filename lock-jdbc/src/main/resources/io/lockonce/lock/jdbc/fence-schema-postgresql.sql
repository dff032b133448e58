CREATE TABLE IF NOT EXISTS lockonce_fence (
    id        VARCHAR(64) COLLATE "C" NOT NULL PRIMARY KEY,
    lock_name BYTEA NOT NULL,
    token     BIGINT NOT NULL
);
