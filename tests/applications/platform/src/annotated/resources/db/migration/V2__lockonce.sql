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
