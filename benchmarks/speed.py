"""Each stage and interface beside its baseline, in one run: `make bench`.

python -m benchmarks.speed [PART ...]     parts: tubes detector topics commands

The detector's recall needs RISK_TUBE_DATA. Inputs are seeded apart from all training and tuning.
"""

import os
import platform
import sys
from pathlib import Path

from tabulate import tabulate

from benchmarks.stages import commands, detector, tubes
from benchmarks.topics import topics

PARTS = {"tubes": tubes, "detector": detector, "topics": topics, "commands": commands}


def main() -> None:
    cpu = next(
        (
            line.partition(": ")[2]
            for line in Path("/proc/cpuinfo").read_text().splitlines()
            if "model name" in line
        ),
        platform.machine(),
    )
    print(f"{cpu}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}")
    for name in sys.argv[1:] or PARTS:
        table = tabulate(list(PARTS[name]()), [name, "measured", "against its baseline"], "github")
        print(f"\n{table}", flush=True)


if __name__ == "__main__":
    main()
