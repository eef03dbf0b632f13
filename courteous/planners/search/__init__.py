"""Optimal search in process, on projections."""
