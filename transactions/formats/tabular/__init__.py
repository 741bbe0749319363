"""Statements laid out in rows and columns: delimited text and spreadsheets."""
