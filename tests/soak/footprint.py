"""Whether a daemon's memory and descriptors stay flat."""

import os
import re
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from processes import Failure

# The heap still creeps after the warm-up, as it meets rarer peaks.
MEMORY_ALLOWANCE_KIB = 1024


class Sample(NamedTuple):
    memory_kib: int
    descriptors: int


class Footprint:
    def __init__(self, name: str) -> None:
        self._name = name
        self._samples: list[Sample] = []
        self._excused = 0

    def excuse_memory_so_far(self) -> None:
        """For while a bounded list is known to be filling."""
        self._excused = len(self._samples)

    def sample(self, pid: int) -> Sample:
        # Pages of the program's files come and go with the machine's load, and cannot leak.
        sizes = re.findall(r"^(?:RssAnon|VmSwap):\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)
        descriptors = len(os.listdir(f"/proc/{pid}/fd"))
        self._samples.append(Sample(sum(map(int, sizes)), descriptors))
        return self._samples[-1]

    def judge(self) -> str:
        descriptors = early_and_late([sample.descriptors for sample in self._samples])
        if descriptors is None:
            raise Failure(f"the run is too short to judge the {self._name}")
        memory = early_and_late([sample.memory_kib for sample in self._samples[self._excused :]])
        figures = f"descriptors {descriptors[0]}, then {descriptors[1]}; memory " + (
            f"{memory[0]} KiB after the warm-up, {memory[1]} at the end"
            if memory
            else "not judged, as the list of events was still filling"
        )
        if descriptors[1] > descriptors[0] or (memory and memory[1] > memory[0] + MEMORY_ALLOWANCE_KIB):
            raise Failure(f"the {self._name} grows: {figures}")
        return figures


def early_and_late(values: list[int]) -> tuple[int, int] | None:
    """The medians of the second quarter and the last. The first is the warm-up."""
    quarter = len(values) // 4
    return (median_low(values[quarter : 2 * quarter]), median_low(values[-quarter:])) if quarter >= 3 else None
