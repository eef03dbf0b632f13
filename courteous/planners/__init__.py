"""Solvers, sampling, plan choice, and options that run at the same time."""
