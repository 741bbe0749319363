"""Readable fraud rules, and the alerts that they raise."""
