"""Management reports on cases, in which every figure opens the cases behind it."""
