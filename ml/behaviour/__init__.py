"""What a customer's rows do together: account types, transfers' legs, instalments and each counterparty's pattern."""
