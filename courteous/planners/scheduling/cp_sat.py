"""The constraint solver, set up so that its answers are the same on any machine."""

import math

from ortools.sat.python import cp_model


def solver_with(work: float, seconds: float = math.inf) -> cp_model.CpSolver:
    """`work` is in CP-SAT's deterministic seconds."""
    solver = cp_model.CpSolver()
    solver.parameters.max_deterministic_time = work
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = 1
    solver.parameters.catch_sigint_signal = False
    return solver
