"""The bridge to unified-planning: its problems as ours, our plans as its own, and `courteous` as its engine."""
