CREATE TABLE flows (
    part INTEGER NOT NULL REFERENCES parts,
    writer INTEGER NOT NULL REFERENCES places,
    reader INTEGER NOT NULL REFERENCES places,
    writer_thread INTEGER,                -- null for bytes that nobody wrote
    reader_thread INTEGER NOT NULL,
    object INTEGER REFERENCES objects,    -- what carried the bytes, if `data` ran
    bytes INTEGER NOT NULL,
    local_bytes INTEGER NOT NULL          -- of those bytes
);
