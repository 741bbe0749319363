"""Pages for uploading files, and for the statements that they become."""
