"""Labels into the ledger from a file, and out of it as the application document."""
