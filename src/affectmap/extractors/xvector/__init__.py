"""X-vector networks, on Kaldi's binaries or natively."""
