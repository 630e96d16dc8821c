"""What leaves the desk as a file. Each export is in the trail."""
