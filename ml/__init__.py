"""Features, models, metrics and the simulator. Nothing here imports Django."""
