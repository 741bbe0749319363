"""The audit trail: a signed, hash-chained record of who did what, and when."""
