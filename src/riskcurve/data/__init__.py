"""Reading data, and drawing its training, validation and test rows."""
