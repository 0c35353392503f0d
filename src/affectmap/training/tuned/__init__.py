"""The bundled extractor: an x-vector network that learns from Whisper and from acted emotions."""
