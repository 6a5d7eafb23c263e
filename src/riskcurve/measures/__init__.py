"""What is recorded about a fit. `FIT` always is; a study asks for the `MEASURES` by name."""

FIT = "fit"
LEARNING = "learning"  # the risks along the way, from a family that trains in epochs
STATE = "state"  # the arrays that a later point starts from
MEASURES = {"loo": ("loo_mse", "loo_error")}  # with their columns
