"""Read-only questions that agents and people can put to the desk and to other systems."""
