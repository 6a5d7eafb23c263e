"""Studies: validated settings, from TOML or Python, and their expansion into points."""
