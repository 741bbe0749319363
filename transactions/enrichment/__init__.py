"""Enrichment (counterparty, channel, place and so on) of stored transactions, and register checks of customers."""
