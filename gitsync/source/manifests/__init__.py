"""YAML documents as desired objects."""
