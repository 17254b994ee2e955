"""One pass: read, plan, execute, record."""
