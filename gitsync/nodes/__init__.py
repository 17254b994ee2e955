"""The node model: what the operators make of a cluster's objects, and what that does to nodes."""
