-- The reads among `flows` that were the first since the write by the reader's function, by the
-- function that it is inlined into, or by its thread.
CREATE TABLE unique_flows (
    part INTEGER NOT NULL REFERENCES parts,
    writer INTEGER NOT NULL REFERENCES places,
    reader INTEGER NOT NULL REFERENCES places,
    writer_thread INTEGER,
    reader_thread INTEGER NOT NULL,
    local INTEGER NOT NULL,
    function_bytes INTEGER NOT NULL,
    host_bytes INTEGER NOT NULL,
    thread_bytes INTEGER NOT NULL
);

CREATE TABLE writes (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    bytes INTEGER NOT NULL,
    copied_bytes INTEGER NOT NULL         -- of those; a byte that one call writes twice counts once
);

-- Bytes that were never read, in the part that wrote them.
CREATE TABLE dead_writes (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    ended_by INTEGER REFERENCES places,
    bytes INTEGER NOT NULL,
    fate TEXT NOT NULL,                   -- overwritten, freed, unmapped, exit or overlap
    kind TEXT                             -- local, allocator or copy
);

-- Who wrote the bytes that a copy read.
CREATE TABLE copy_sources (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    source INTEGER REFERENCES places,
    bytes INTEGER NOT NULL
);

-- Who was the first to read the bytes that a copy wrote.
CREATE TABLE copy_readers (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    reader INTEGER REFERENCES places,
    bytes INTEGER NOT NULL,
    is_copy INTEGER NOT NULL              -- the reader was copying too
);
