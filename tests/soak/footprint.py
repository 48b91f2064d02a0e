"""Whether a daemon's memory and descriptors stay flat."""

import os
import re
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from processes import Failure

# The heap still creeps after the warm-up, as it meets rarer peaks and as the list of events fills.
MEMORY_ALLOWANCE_KIB = 1024


class Sample(NamedTuple):
    memory_kib: int
    descriptors: int


class Footprint:
    def __init__(self, name: str) -> None:
        self._name = name
        self._samples: list[Sample] = []

    def sample(self, pid: int) -> Sample:
        # Pages of the program's files come and go with the machine's load, and cannot leak.
        sizes = re.findall(r"^(?:RssAnon|VmSwap):\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)
        descriptors = len(os.listdir(f"/proc/{pid}/fd"))
        self._samples.append(Sample(sum(map(int, sizes)), descriptors))
        return self._samples[-1]

    def judge(self) -> str:
        """The first quarter of the samples is the warm-up. The last quarter is compared with the second."""
        quarter = len(self._samples) // 4
        if quarter < 3:
            raise Failure(f"the run is too short to judge the {self._name}'s memory")
        windows = self._samples[quarter : 2 * quarter], self._samples[-quarter:]
        early_kib, late_kib = (median_low(sample.memory_kib for sample in window) for window in windows)
        early_open, late_open = (median_low(sample.descriptors for sample in window) for window in windows)
        peak_kib = max(sample.memory_kib for sample in self._samples)
        figures = (
            f"memory {early_kib} KiB after the warm-up, {late_kib} at the end, {peak_kib} at most; "
            f"descriptors {early_open}, then {late_open}"
        )
        if late_kib > early_kib + MEMORY_ALLOWANCE_KIB or late_open > early_open:
            raise Failure(f"the {self._name} grows: {figures}")
        return figures
