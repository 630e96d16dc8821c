"""From bytes to stored alerts."""
