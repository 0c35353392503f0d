"""Running work in parallel, on this machine or through a scheduler, and keeping what it made."""
