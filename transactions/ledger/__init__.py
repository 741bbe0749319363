"""Customers, accounts, statements, transactions, categories and labels."""
