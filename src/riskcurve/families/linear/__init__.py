"""Linear fits on nested features: one solver for a whole path of sizes and ridges."""
