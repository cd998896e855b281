"""AWS: one account, any region."""
