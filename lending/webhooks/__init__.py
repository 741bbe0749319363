"""Webhooks: a signed message to the lender's other systems for each change of a case."""
