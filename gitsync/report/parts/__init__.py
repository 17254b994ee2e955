"""The parts that several renderers share."""
