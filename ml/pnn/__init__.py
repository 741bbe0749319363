"""The probabilistic neural network. Only `results` can be imported without loading PyTorch."""
