-- True places. A line of own code that never ran has a row of zeros.
CREATE TABLE line_counts (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    executions INTEGER,                   -- null where the place has no line
    instructions INTEGER NOT NULL,
    reads INTEGER NOT NULL,
    writes INTEGER NOT NULL,
    bytes_read INTEGER NOT NULL,
    bytes_written INTEGER NOT NULL
);

-- One row per call site and callee. Thread starts and signal handlers have no site.
CREATE TABLE calls (
    part INTEGER NOT NULL REFERENCES parts,
    site INTEGER REFERENCES places,       -- the caller is its host
    callee INTEGER NOT NULL REFERENCES functions,
    calls INTEGER NOT NULL,               -- 0 for a call that began before the part
    instructions INTEGER NOT NULL,        -- inside these calls, callees included
    outermost_instructions INTEGER NOT NULL  -- the same, for the callee's outermost activations
);
