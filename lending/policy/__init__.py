"""The credit policy in force, and the live scorecard."""
