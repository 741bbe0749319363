"""Seeded statements of invented Australian small businesses, with their true categories."""
