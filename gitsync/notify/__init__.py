"""Notifications: what is yet to be told, how it reads, and its delivery."""
