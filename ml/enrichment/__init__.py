"""What a bank description says about its channel, counterparty and place, worked out offline."""
