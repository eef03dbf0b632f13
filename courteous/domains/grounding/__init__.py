"""From a checked problem to states and ground actions, and back to text."""
