"""What `report` prints: for each pool, what was promised against what was observed."""
