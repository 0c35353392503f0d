"""Long checks and speed against peers. See README.md."""
