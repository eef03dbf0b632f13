"""Optimal plans by counterexample-guided abstraction refinement (CEGAR) over projections."""
