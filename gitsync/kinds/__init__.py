"""The kinds that Git can hold: their fields, their checks, and how they read in a diff."""
