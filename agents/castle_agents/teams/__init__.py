"""Finds policies by name, and seats them at games."""
