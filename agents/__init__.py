"""Agents each answer one question about a case. They change nothing: the gate does."""
