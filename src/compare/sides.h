/* The two profiles of a comparison, as an index into pairs of things. */
#pragma once

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDES
};
