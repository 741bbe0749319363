"""The search box on every page, which finds customers and cases."""
