"""Speech encoders from Hugging Face, as baselines."""
