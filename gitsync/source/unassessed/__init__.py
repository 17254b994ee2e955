"""What a review must name, because it may affect nodes and gitsync cannot judge it."""
