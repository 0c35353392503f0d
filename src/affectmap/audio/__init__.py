"""From any recording to the conditioned 16 kHz samples that every extractor takes."""
