"""People, service accounts, their tokens, and signing in."""
