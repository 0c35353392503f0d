"""openSMILE's eGeMAPS features, as a baseline."""
