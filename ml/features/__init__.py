"""What the classifier sees of a transaction: named groups of hashed features."""
