"""Early layers of Whisper's encoder."""
