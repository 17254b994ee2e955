"""The Tuned kind."""
