"""Training extractors."""
