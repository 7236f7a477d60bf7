"""What was found in the input, what was assumed, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

FOLLOWED = "followed"  # said of a plan


class Verdict(Enum):
    FOUND = "found"
    ESTIMATED = "estimated"
    ASSUMED = "assumed"
    PROBLEM = "problem"


class Finding(NamedTuple):
    verdict: Verdict
    subject: str
    text: str  # names the cure, if the verdict is ASSUMED or PROBLEM

    def __str__(self) -> str:
        return f"{self.subject}: {self.text}"

    @property
    def entry(self) -> str:
        """Its value in /diagnostics."""
        return f"{self.verdict.value}: {self.text}"


def plan_findings(frames: Counter[str]) -> Iterator[Finding]:
    """From the number of frames with each value of Result.plan."""
    faults = [(text, count) for text, count in frames.most_common() if text not in ("", FOLLOWED)]
    if faults:
        share = f" in {sum(dict(faults).values())} of {frames.total()} frames" * (
            frames.total() > 1
        )
        yield Finding(Verdict.PROBLEM, "plan", f"not used{share}, since {faults[0][0]}")
    elif frames[FOLLOWED]:
        yield Finding(Verdict.FOUND, "plan", FOLLOWED)
