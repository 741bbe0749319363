"""The review queue, corrections, notes and rules."""
