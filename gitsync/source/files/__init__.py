"""Trees of files, and which of them are read."""
