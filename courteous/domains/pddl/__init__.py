"""From text to a checked problem."""
