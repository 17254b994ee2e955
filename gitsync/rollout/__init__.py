"""When changes may go: waves, guards, operations and progress. Values in, values out."""
