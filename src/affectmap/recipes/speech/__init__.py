"""The recipe that trains the bundled speech detector."""
