"""From embeddings to activation, valence and dominance."""
