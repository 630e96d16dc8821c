"""The config file: what it may say, reading it, and making the desk match it."""
