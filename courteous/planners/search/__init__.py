"""Plans for one goal: the stages that are tried in turn, within one budget."""
