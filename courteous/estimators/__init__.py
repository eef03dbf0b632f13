"""Learned estimates of future cost: labels, scene graphs, networks and training."""
