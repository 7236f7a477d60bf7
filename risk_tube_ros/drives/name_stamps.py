"""Times of capture, from the names of picture files."""

import re
from collections.abc import Sequence
from datetime import datetime, timezone
from itertools import pairwise
from statistics import median

from risk_tube_ros.sensing.frame import NANO

# Seconds since the epoch (2004 to 2096), and a fraction: s.fraction, s_ns, ms, us or ns.
EPOCH = re.compile(r"(?<!\d)(1[1-9]\d{8}|[23]\d{9})(\.\d+|[-_]\d{1,9}|(?:\d{3}){0,3})(?!\d)")
DATE = re.compile(
    r"(?<!\d)(20\d\d\D?\d\d\D?\d\d\D{0,4}\d\d\D?\d\d\D?\d\d)(\.\d+|[-_:,]?\d{3,9}|)(?!\d)"
)
SECONDS = re.compile(r"^(\d{1,9})(\.\d+)$")  # of a simulator's clock
FLOAT_DIGITS = 7  # the most decimals that a float of seconds since the epoch is printed with
SHORTEST_PERIOD = NANO // 250  # faster "times" are frame numbers after a fixed time


def stamps_in(names: Sequence[str]) -> list[int] | None:
    """Each name's time in ns, if all have one of their own. Names are without their suffix."""
    for pattern, seconds_of in (EPOCH, int), (DATE, _seconds_of_date), (SECONDS, int):
        found = [pattern.findall(name) for name in names]
        if not found or not all(found):
            continue
        wholes, fractions = zip(*(matches[-1] for matches in found), strict=True)
        try:
            seconds = [seconds_of(whole) for whole in wholes]
        except ValueError:  # no such date
            continue
        stamps = [s * NANO + ns for s, ns in zip(seconds, _nanoseconds(fractions), strict=True)]
        periods = [after - before for before, after in pairwise(sorted(stamps))] or [NANO]
        if min(periods) > 0 and median(periods) >= SHORTEST_PERIOD:
            return stamps
    return None


def _seconds_of_date(text: str) -> int:
    """Taken as UTC, which shifts every stamp alike."""
    date = datetime.strptime(re.sub(r"\D", "", text), "%Y%m%d%H%M%S")
    return int(date.replace(tzinfo=timezone.utc).timestamp())


def _nanoseconds(fractions: Sequence[str]) -> list[int]:
    """Decimals, or else a count of ms, us or ns that was printed without its leading zeros."""
    digits = [fraction.lstrip(".-_:,") for fraction in fractions]
    width = max(map(len, digits))
    decimals = width <= FLOAT_DIGITS and any(fraction.startswith(".") for fraction in fractions)
    padded = digits if decimals or width > 9 else [each.zfill(width) for each in digits]
    return [int(each.ljust(9, "0")[:9]) for each in padded]
