"""The pages of review, one module for each subject."""
