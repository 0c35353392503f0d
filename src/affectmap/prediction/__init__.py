"""Scoring users' recordings, with neither Kaldi nor torch."""
