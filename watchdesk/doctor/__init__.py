"""Checks the set-up, says how to mend each fault, and changes nothing."""
