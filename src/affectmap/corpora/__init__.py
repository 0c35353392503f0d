"""Corpora in their publishers' layouts, manifests and Kaldi data directories, all read into one type."""
