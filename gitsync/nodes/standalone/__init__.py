"""The pools of a standalone cluster."""
