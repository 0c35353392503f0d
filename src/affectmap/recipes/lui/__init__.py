"""Lui's energy, valence and dominance axes, his classifiers, and the tests of his claims."""
