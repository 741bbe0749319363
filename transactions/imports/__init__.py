"""From an uploaded file to stored, classified transactions."""
