"""Pages: taking files in, and the statements that they become."""
