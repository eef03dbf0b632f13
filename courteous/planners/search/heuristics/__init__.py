"""Heuristics for best-first search, and a test for dead ends. Pattern databases are in `cegar`."""
