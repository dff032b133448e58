-- No table has a unique key that could hide a second write.
CREATE TABLE counter (value BIGINT NOT NULL);
INSERT INTO counter VALUES (0);

CREATE TABLE increment (
    position BIGINT GENERATED ALWAYS AS IDENTITY,
    id       TEXT NOT NULL,
    token    BIGINT NOT NULL,
    value    BIGINT NOT NULL
);

CREATE TABLE payment (
    key     TEXT NOT NULL,
    receipt TEXT NOT NULL
);

CREATE TABLE leader_write (
    position BIGINT GENERATED ALWAYS AS IDENTITY,
    token    BIGINT NOT NULL
);
