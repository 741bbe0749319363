"""Model governance: promotion, validation, fairness, drift and incidents."""
