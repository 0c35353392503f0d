"""Splits, scores and the tests of the paper's hypothesis."""
