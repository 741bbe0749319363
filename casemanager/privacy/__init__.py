"""The audit trail's pages, and what is kept, exported and erased of a customer."""
