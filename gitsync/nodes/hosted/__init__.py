"""The pools of hosted clusters."""
