"""Vectors that a user brings."""
