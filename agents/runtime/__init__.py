"""Runs a model agent one stored step at a time, within its guards."""
