"""Importing labels from a file, and exporting labelled rows as application documents."""
