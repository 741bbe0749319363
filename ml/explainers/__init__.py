"""Ways of asking a classifier why: in words, by other attribution methods, and by changing its input."""
