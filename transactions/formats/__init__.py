"""Bytes to rows: every statement format, read into one frame. Nothing here imports Django."""
