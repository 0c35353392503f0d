"""From conditioned speech to one vector, by any extractor."""
