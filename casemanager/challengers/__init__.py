"""Training boosted challengers beside the fraud rules and the scorecard, and the pages that explain them."""
