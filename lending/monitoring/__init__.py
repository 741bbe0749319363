"""Checks on a borrower's new statements, the reviews that they raise, and who could be offered more."""
