"""Errands: changes that a plan could make besides its task, and that outlast the task.

Each comes with a real plan, so every state that is scored can occur, with all its side effects. `kinds` lists the ways
in which they are found.
"""
