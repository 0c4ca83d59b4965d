-- True places. A line that calls inlined code has its own executions, so a reader that charges
-- inlined code to its caller takes executions only from the places that are not inlined.
CREATE TABLE line_counts (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    executions INTEGER,                   -- null where the place has no line
    instructions INTEGER NOT NULL,
    reads INTEGER NOT NULL,
    writes INTEGER NOT NULL,
    bytes_read INTEGER NOT NULL,          -- with the kernel's
    bytes_written INTEGER NOT NULL,
    optimised INTEGER NOT NULL            -- 1 if the executions follow optimised code
);

-- The lines of own code that have instructions, whether or not they ran: one that a part's
-- line_counts lack ran 0 times in it. The setting code_lines is "partial" if a binary was so large
-- that only the functions which ran are listed; `record --all-lines` lists the rest too.
CREATE TABLE code_lines (
    id INTEGER PRIMARY KEY,
    place INTEGER NOT NULL REFERENCES places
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
