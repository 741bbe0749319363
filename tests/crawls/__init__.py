"""A package, so that pytest ends the `crawled` fixture, and its transaction, with the last of these tests."""
