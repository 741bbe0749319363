"""Pages, one module for each tab."""
