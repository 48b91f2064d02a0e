"""The programs of a soak run: where they are, how they start on the rig, and that none outlives the run."""

import os
import subprocess
from datetime import datetime
from pathlib import Path

# No client may wait longer than this. A takeover needs a few seconds at most; the rest is for a busy machine.
BOUND_SECONDS = 30

Process = subprocess.Popen[str]


class Failure(Exception):
    pass


class Launcher:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.scratch = scratch
        self.ibsmd = build / "daemon/ibsmd"
        self.ibsmctl = build / "daemon/ibsmctl"
        self.ibsmtest = build / "osmtest/ibsmtest"
        self.client = build / "tests/soak/soak_client"
        self._preload = build / "osmtest/rig/libibsim_preload.so"
        self._processes: list[Process] = []
        for program in self.ibsmd, self.ibsmctl, self.ibsmtest, self.client, self._preload:
            if not program.exists():
                raise Failure(f"{program} is missing; build the target soak_programs")

    def log_of(self, name: str) -> Path:
        return self.scratch / f"{name}.log"

    def note(self, name: str, text: str) -> None:
        with self.log_of(name).open("a") as log:
            print(datetime.now().isoformat(" ", "milliseconds"), text, file=log)

    def on(self, host: str) -> dict[str, str]:
        """The environment that puts a libibumad program on that node."""
        # A preloaded library comes ahead of the sanitizer's.
        sanitizer = "verify_asan_link_order=0:" + os.environ.get("ASAN_OPTIONS", "")
        return {"SIM_HOST": host, "LD_PRELOAD": str(self._preload), "ASAN_OPTIONS": sanitizer}

    def start(self, name: str, command: list[object], environment: dict[str, str] | None = None) -> Process:
        """Its input and output are pipes, and its errors are added to the log of that name."""
        with self.log_of(name).open("a") as log:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *map(str, command)],
                env=os.environ | {"IBSIM_SOCKNAME": self.scratch.name} | (environment or {}),
                cwd=self.scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,  # Ctrl-C is for the soak alone
            )
        self._processes = [other for other in self._processes if other.poll() is None] + [process]
        return process

    def kill_all(self) -> None:
        for process in reversed(self._processes):
            process.kill()
            process.wait()

    def last_words(self, name: str) -> str:
        return "".join(self.log_of(name).read_text(errors="replace").splitlines()[-1:])


def finish(process: Process, what: str, seconds: float = BOUND_SECONDS) -> str:
    """Waits for it to end, and returns its output."""
    try:
        return process.communicate(timeout=seconds)[0]
    except subprocess.TimeoutExpired:
        raise Failure(f"{what} did not end in {seconds} s") from None
