"""From a data directory to embeddings, as jobs: what steps/*.sh do."""
