"""What is recorded about a fit. `FIT` always is; a study asks for the others by name."""

FIT = "fit"
MEASURES = ("loo",)
