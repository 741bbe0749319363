"""Loan cases: cash flow, scores, decisions and appeals."""
