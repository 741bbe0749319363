"""Points, policy and recommendations from a business's cash flow."""
