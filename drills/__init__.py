"""Fault drills: a real desk under load, on servers of its own. See docs/drills.md."""
