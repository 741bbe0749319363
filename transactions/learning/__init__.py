"""Datasets, model versions, and classifying with them."""
