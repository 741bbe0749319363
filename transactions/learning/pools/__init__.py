"""Drawing private summaries of this install's labels, and importing other lenders'."""
