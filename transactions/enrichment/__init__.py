"""What can be learnt about a transaction besides its category, and checks of customers against registers."""
