"""The recipe that trains the bundled extractor."""
