"""Runs the checks that /kit/arguments names, hands the results to the host, and ends the guest.

The arguments are the subnet manager (`systemd` is the packaged ibsmd), then steps, then perhaps
`-k PATTERN` to choose among their checks.
"""

import argparse
import os
import sys
import traceback
import unittest
from pathlib import Path

from programs import RESULTS, run


def run_checks() -> bool:
    parser = argparse.ArgumentParser()
    parser.add_argument("manager", choices=["opensm", "ibsmd", "systemd"])
    parser.add_argument("steps", nargs="+")
    parser.add_argument("-k", dest="patterns", action="append")
    arguments = parser.parse_args(Path("/kit/arguments").read_text().split())
    os.environ["MANAGER"] = arguments.manager
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in arguments.patterns or [""]]
    suite = loader.loadTestsFromNames([f"check_{step}" for step in arguments.steps])
    print(f"Linux {os.uname().release}, with {arguments.manager}", flush=True)
    result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(suite)
    return result.wasSuccessful() and suite.countTestCases() > 0


RESULTS.mkdir()
try:
    if run_checks():
        (RESULTS / "passed").touch()
except BaseException:
    traceback.print_exc()
sys.stdout.flush()
(RESULTS / "dmesg.log").write_text(run("dmesg"))
run("modprobe -a virtio_pci virtio_blk")
run(f"tar -cf /dev/vda -C {RESULTS} .")
os.sync()
Path("/proc/sysrq-trigger").write_text("b")
