"""`gitsync import`: live objects as a repository."""
