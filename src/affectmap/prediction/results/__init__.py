"""What becomes of rows: summaries, and the files that other tools open."""
