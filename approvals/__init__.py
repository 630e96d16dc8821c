"""Actions, and the signatures that they need before they run."""
