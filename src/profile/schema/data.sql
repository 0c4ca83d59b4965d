CREATE TABLE types (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    size INTEGER
);

-- The leaf members of a type, used or not, with arrays folded onto one element. Data of no known
-- type has fields with no type and no name, which are raw offsets. A scalar type has one field,
-- with no name. A union is a field too, before its members, and they overlap it.
CREATE TABLE fields (
    id INTEGER PRIMARY KEY,
    type INTEGER REFERENCES types,
    name TEXT,                            -- the path without indices, such as pos.y
    type_name TEXT,
    offset INTEGER NOT NULL,
    size INTEGER NOT NULL,
    extent INTEGER                        -- in an array of structs: to the end of its last copy
);

-- A variable, a mapping, or the heap blocks of one allocation site and call stack.
CREATE TABLE objects (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,                   -- global, tls, stack, heap, mapping or unknown
    name TEXT NOT NULL,
    type INTEGER REFERENCES types,        -- of one element
    is_array INTEGER NOT NULL,
    type_inferred INTEGER NOT NULL,
    function INTEGER REFERENCES functions,  -- whose frame or static variable it is
    site INTEGER REFERENCES places,       -- the line that allocated it
    call_stack TEXT,                      -- the site's callers, one a line
    defined_in TEXT                       -- a static or thread-local variable's file, or binary
);

-- An access that spans members gives each its bytes, and is a read or write of the first alone.
CREATE TABLE data_accesses (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    object INTEGER NOT NULL REFERENCES objects,
    field INTEGER REFERENCES fields,
    reads INTEGER NOT NULL,
    writes INTEGER NOT NULL,
    bytes_read INTEGER NOT NULL,
    bytes_written INTEGER NOT NULL,
    spanning_reads INTEGER NOT NULL,      -- that reached it from an earlier member or variable
    spanning_writes INTEGER NOT NULL,
    address_min INTEGER NOT NULL,
    address_max INTEGER NOT NULL,
    stride INTEGER,
    physical_min INTEGER,                 -- with --physical-pages: where those two addresses were
    physical_max INTEGER
);

CREATE TABLE heap_sites (
    part INTEGER NOT NULL REFERENCES parts,
    object INTEGER NOT NULL REFERENCES objects,
    blocks INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    peak_bytes INTEGER NOT NULL,
    site_peak_bytes INTEGER               -- of all objects with the same site together
);

-- Addresses against time: the non-empty cells of a picture of bounded size. Every access is in
-- one cell, by the time at which its batch of at most 2,048 began.
CREATE TABLE timeline (
    part INTEGER NOT NULL REFERENCES parts,
    time INTEGER NOT NULL,                -- instructions since the process began
    duration INTEGER NOT NULL,
    address INTEGER NOT NULL,
    size INTEGER NOT NULL,
    object INTEGER REFERENCES objects,    -- an object in the cell, and a line that used it
    place INTEGER REFERENCES places,
    reads INTEGER NOT NULL,
    writes INTEGER NOT NULL
);
