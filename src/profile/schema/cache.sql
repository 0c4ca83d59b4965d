-- The settings I1, D1, L2 (null if there is none) and LL hold the geometry as "size,ways,line", and
-- split_threads is yes or no; instruction_cycles, l1_miss_cycles, l2_miss_cycles and
-- ll_miss_cycles hold the clock's weights.

-- True places.
CREATE TABLE cache_misses (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    instructions INTEGER NOT NULL,
    reads INTEGER NOT NULL,
    writes INTEGER NOT NULL,
    i1_misses INTEGER NOT NULL,
    d1_read_misses INTEGER NOT NULL,
    d1_write_misses INTEGER NOT NULL,
    l2_misses INTEGER NOT NULL,
    ll_instruction_misses INTEGER NOT NULL,
    ll_read_misses INTEGER NOT NULL,
    ll_write_misses INTEGER NOT NULL,
    fills INTEGER NOT NULL DEFAULT 0,       -- lines read from memory
    write_backs INTEGER NOT NULL DEFAULT 0  -- dirty lines that these misses pushed out to memory
);

-- If `data` ran, the same counts again, divided by what was accessed. Most views need not read them.
CREATE TABLE data_misses (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    object INTEGER REFERENCES objects,    -- null in rows that count instructions
    field INTEGER REFERENCES fields,
    instructions INTEGER NOT NULL,
    reads INTEGER NOT NULL,
    writes INTEGER NOT NULL,
    i1_misses INTEGER NOT NULL,
    d1_read_misses INTEGER NOT NULL,
    d1_write_misses INTEGER NOT NULL,
    l2_misses INTEGER NOT NULL,
    ll_instruction_misses INTEGER NOT NULL,
    ll_read_misses INTEGER NOT NULL,
    ll_write_misses INTEGER NOT NULL,
    fills INTEGER NOT NULL DEFAULT 0,
    write_backs INTEGER NOT NULL DEFAULT 0
);

-- Misses inside calls, keyed as `calls` is. With outermost = 1, the callee's outermost activations.
CREATE TABLE call_misses (
    part INTEGER NOT NULL REFERENCES parts,
    site INTEGER REFERENCES places,
    callee INTEGER NOT NULL REFERENCES functions,
    outermost INTEGER NOT NULL,
    i1_misses INTEGER NOT NULL,
    d1_read_misses INTEGER NOT NULL,
    d1_write_misses INTEGER NOT NULL,
    l2_misses INTEGER NOT NULL,
    ll_instruction_misses INTEGER NOT NULL,
    ll_read_misses INTEGER NOT NULL,
    ll_write_misses INTEGER NOT NULL
);
