"""Figures, and documents in Markdown, LaTeX and HTML."""
