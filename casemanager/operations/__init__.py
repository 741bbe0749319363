"""Running an install: its processes, backups, health and metrics."""
