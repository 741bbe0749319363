"""Pages: those about one row, the dashboard, and studies of the model as a whole."""
