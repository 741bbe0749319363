"""Statements in PDFs that have a text layer."""
