CREATE TABLE IF NOT EXISTS lockonce_idempotency (
    id             VARCHAR(64) COLLATE "C" NOT NULL PRIMARY KEY,
    format_version SMALLINT NOT NULL,
    owner_id       VARCHAR(64) NOT NULL,
    fingerprint    VARCHAR(64) NOT NULL,
    user_digest    VARCHAR(64) NOT NULL,
    lease_end      BIGINT,
    expires_at     BIGINT NOT NULL,
    result         BYTEA
);

CREATE INDEX IF NOT EXISTS lockonce_idempotency_expiry ON lockonce_idempotency (expires_at);

CREATE TABLE IF NOT EXISTS lockonce_lock (
    id         VARCHAR(64) COLLATE "C" NOT NULL,
    seat       VARCHAR(64) COLLATE "C" NOT NULL,
    owner_id   VARCHAR(64) COLLATE "C" NOT NULL,
    lock_name  BYTEA NOT NULL,
    token      BIGINT NOT NULL,
    arrived_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (id, seat)
);

CREATE TABLE IF NOT EXISTS lockonce_lock_fence (
    stripe INT NOT NULL PRIMARY KEY,
    token  BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS lockonce_fence (
    id        VARCHAR(64) COLLATE "C" NOT NULL PRIMARY KEY,
    lock_name BYTEA NOT NULL,
    token     BIGINT NOT NULL
);
