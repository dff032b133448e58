CREATE TABLE IF NOT EXISTS lockonce_lock (
    id         VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    seat       VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    owner_id   VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    lock_name  VARBINARY(1200) NOT NULL,
    token      BIGINT NOT NULL,
    arrived_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (id, seat)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS lockonce_lock_fence (
    stripe INT NOT NULL PRIMARY KEY,
    token  BIGINT NOT NULL
) ENGINE = InnoDB;
