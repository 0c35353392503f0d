"""Who speaks when: reading turns from the tools that people use, and pairing them with recordings."""
