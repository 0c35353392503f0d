"""Lui's signal measures."""
