"""Turning scans and photos into positioned words, for the reader of PDF pages."""
