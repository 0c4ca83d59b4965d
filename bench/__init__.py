"""Times Bandsaw against Valgrind's tools on the same work. scripts/bench starts it."""
