"""gitsync.yaml."""
