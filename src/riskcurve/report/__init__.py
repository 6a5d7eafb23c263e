"""Showing stored results: files, figures and the terminal."""
