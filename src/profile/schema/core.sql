-- The tables that every profile fills.
--
-- Apart from settings, processes and parts, every table is one of two kinds:
--   a dictionary has an `id` and is identified by its other columns; it refers only to rows with
--     smaller ids in its own table;
--   a fact table has a `part`. Its keys may repeat, and readers sum them.
-- Every reference is declared, since merging follows the declarations.

-- bandsaw (the version that recorded), command, analyses (comma-separated), own, not_own, and
-- what analyses add.
CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT
);

-- One row per program image: a process that calls exec gets a further row with the same pid.
CREATE TABLE processes (
    id INTEGER PRIMARY KEY,
    pid INTEGER NOT NULL,
    parent_pid INTEGER,
    command TEXT NOT NULL,
    architecture TEXT NOT NULL,   -- x86-64 or aarch64
    threads INTEGER NOT NULL,
    complete INTEGER NOT NULL,    -- 0 if events were lost or the process was still running
    note TEXT                     -- why it is incomplete, or what could not be followed
);

CREATE TABLE parts (
    id INTEGER PRIMARY KEY,
    process INTEGER NOT NULL REFERENCES processes,
    number INTEGER,               -- dumps count from 1 in each process; null for the rest
    label TEXT,
    cause TEXT,                   -- what made the dump, in words
    instructions INTEGER NOT NULL,
    reads INTEGER NOT NULL,
    writes INTEGER NOT NULL,
    bytes_read INTEGER NOT NULL,  -- with the kernel's
    bytes_written INTEGER NOT NULL
);

CREATE TABLE binaries (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,           -- "[generated code]" for code that is in no file
    build_id TEXT,
    own INTEGER NOT NULL,
    has_lines INTEGER NOT NULL,
    note TEXT                     -- names a debug file that was wanted and not found
);

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    own INTEGER NOT NULL,
    text BLOB                     -- own source as it was when recorded
);

-- Inlined copies share the row of their function. A writer that is no code, such as
-- "[zero page]", is a function with a name in brackets and no binary.
CREATE TABLE functions (
    id INTEGER PRIMARY KEY,
    binary INTEGER REFERENCES binaries,
    name TEXT,                    -- demangled; null in stripped code
    symbol TEXT,                  -- as the linker knows it
    file INTEGER REFERENCES files,
    line INTEGER,
    binary_offset INTEGER         -- of its entry, if it has no file
);

-- Where work is charged: a source line in one inlined copy or, without lines, a whole function.
CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    binary INTEGER REFERENCES binaries,
    function INTEGER NOT NULL REFERENCES functions,  -- the innermost inlined one
    file INTEGER REFERENCES files,
    line INTEGER,
    binary_offset INTEGER,                           -- of the function's entry, if there is no line
    via TEXT,                                        -- the runtime function or system call at work
    inlined_at INTEGER REFERENCES places,            -- the line that called this inlined copy
    host INTEGER NOT NULL REFERENCES functions,      -- the function that holds the machine code
    own INTEGER NOT NULL
);
