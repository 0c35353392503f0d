"""Kaldi's formats and binaries: tables, arks, conf files and nnet3 networks."""
