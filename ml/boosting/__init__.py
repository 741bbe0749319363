"""Gradient-boosted trees, as challengers that show what a readable model costs in accuracy."""
