"""Short formulas that flag fraud, found by Deep Symbolic Classification or written by hand."""
