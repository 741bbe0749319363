"""Access control: the four roles, their permissions, and the guards that deny requests by default."""
