"""`gitsync run`: the loop, its HTTP endpoints and its metrics."""
