"""Reading curves: thresholds, peaks and selection."""
