"""What follows an approval: the offer letter, its conditions, acceptance and settlement."""
