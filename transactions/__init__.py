"""The way a transaction travels: read, stored, enriched, classified and reviewed."""
