"""Training the bundled speech detector."""
