"""`gitsync explain`: what is in force on a node, and where it is stated."""
