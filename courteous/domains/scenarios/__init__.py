"""Scenarios: the file, the tasks that it lists, and what happens around each task."""
