CREATE TABLE IF NOT EXISTS lockonce_fence (
    id        VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
    lock_name VARBINARY(1200) NOT NULL,
    token     BIGINT NOT NULL
) ENGINE = InnoDB;
