"""Pools: differentially private summaries of one lender's labels, for other lenders' models to learn from."""
