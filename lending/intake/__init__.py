"""How applications arrive, and what the lender asks of applicants and brokers."""
