"""Lengths of time as people write them."""

import math
import re
from datetime import timedelta

from riskcurve.errors import InputError

Duration = float | str | timedelta
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_PART = r"(\d+\.?\d*|\.\d+) *(hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s) *"


def parse_duration(duration: Duration) -> float:
    """Seconds, from a number of them or from text such as "90s", "10 min" or "1h30m"."""
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    text = str(duration).strip().lower()
    if re.fullmatch(f"(?:{_PART})+", text):
        return sum(float(count) * _SECONDS[unit[0]] for count, unit in re.findall(_PART, text))
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise InputError(f"budget must be a time such as 90s, 10m or 1h30m, not {duration!r}")
    return seconds


def duration_text(seconds: float) -> str:
    """Rounded up, in a form that `parse_duration` reads."""
    unit = "s" if seconds < 100 else "m" if seconds < 6000 else "h"
    return f"{math.ceil(seconds / _SECONDS[unit])}{unit}"
