"""Who did what, when and why: append-only entries, sealed into a hash chain."""
