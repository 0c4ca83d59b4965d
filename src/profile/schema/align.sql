-- True places. One row for the accesses of one direction, size and alignment.
CREATE TABLE alignments (
    part INTEGER NOT NULL REFERENCES parts,
    place INTEGER NOT NULL REFERENCES places,
    is_write INTEGER NOT NULL,
    size INTEGER NOT NULL,
    element_size INTEGER NOT NULL,        -- one register of a pair or lane of a vector, else size
    alignment INTEGER NOT NULL,           -- the largest power of two dividing the address, to 4096
    count INTEGER NOT NULL,
    line_splits INTEGER NOT NULL,         -- of those, how many crossed a multiple of 64
    page_splits INTEGER NOT NULL          -- and of 4096
);
