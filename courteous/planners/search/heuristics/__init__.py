"""Estimates of the cost to a goal: the delete relaxation, and pattern databases."""
