"""Loans: cash-flow figures, scoring, the credit policy, and cases with their decisions."""
