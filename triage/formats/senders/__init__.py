"""One file for each built-in format, named as the config names it."""
