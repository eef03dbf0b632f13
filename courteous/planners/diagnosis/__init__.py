"""What is probably wrong with a scenario, and which states can occur."""
