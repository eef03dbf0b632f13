"""Ways to make a task smaller that hold in any domain, and serve every solver."""
