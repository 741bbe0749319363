"""Seeded bank statements of invented Australian small businesses, with the true category of every row."""
