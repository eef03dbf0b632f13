"""Outside planners: Fast Downward, and any engine of unified-planning."""
