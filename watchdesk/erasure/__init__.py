"""Takes personal text out of the desk, on record. Rows that are counted stay, emptied."""
