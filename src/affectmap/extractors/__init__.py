"""Every kind of extractor, behind one protocol."""
