"""PDDL in and out, states, scenarios, and the bundled worlds."""
