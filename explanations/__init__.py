"""Why a transaction got its category, and the evidence dashboard."""
