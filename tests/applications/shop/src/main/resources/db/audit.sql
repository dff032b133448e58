CREATE TABLE IF NOT EXISTS audit_entry (
    tenant_id VARCHAR(20) NOT NULL,
    invoice   VARCHAR(40) NOT NULL
);
