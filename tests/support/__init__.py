"""What the tests and the benchmarks share: commands, built corpora, stock Kaldi and real schedulers."""
