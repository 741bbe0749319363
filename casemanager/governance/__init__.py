"""Promotion of models, fairness, drift, incidents, the audit trail's pages, and erasure."""
