"""Answers "what would it have done with our history?", on a scratch desk."""
