"""A business's cash flow, worked out from its enriched and classified transactions."""
