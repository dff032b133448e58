CREATE TABLE IF NOT EXISTS lockonce_idempotency (
    id             VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
    format_version SMALLINT NOT NULL,
    owner_id       VARCHAR(64) NOT NULL,
    fingerprint    VARCHAR(64) NOT NULL,
    user_digest    VARCHAR(64) NOT NULL,
    lease_end      BIGINT,
    expires_at     BIGINT NOT NULL,
    result         LONGBLOB,
    INDEX lockonce_idempotency_expiry (expires_at)
) ENGINE = InnoDB;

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

CREATE TABLE IF NOT EXISTS lockonce_fence (
    id        VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
    lock_name VARBINARY(1200) NOT NULL,
    token     BIGINT NOT NULL
) ENGINE = InnoDB;
