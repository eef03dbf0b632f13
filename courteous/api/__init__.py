"""The live planner and the unified-planning engine."""
