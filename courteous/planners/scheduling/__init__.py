"""Robots at work at the same time: plans cut into options, ordered, and compiled into durative operators."""
