"""Clients of the web services that customers are checked against."""
