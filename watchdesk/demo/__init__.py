"""A separate, generated desk to look around in."""
