"""A whole desk in one file that either database can write and read."""
