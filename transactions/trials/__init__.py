"""Randomised trials of how much of the model's answer and explanation a reviewer is shown."""
