"""Running programs in the guest, and waiting for what they bring about."""

import shlex
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

RESULTS = Path("/results")


def attempt(command: str, limit_seconds: float = 120) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        shlex.split(command),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=limit_seconds,
    )


def succeeds(command: str) -> bool:
    return attempt(command).returncode == 0


def run(command: str, limit_seconds: float = 120) -> str:
    """Gives all that the command prints. It must succeed."""
    result = attempt(command, limit_seconds)
    assert result.returncode == 0, f"`{command}` ended with {result.returncode}:\n{result.stdout[-3000:]}"
    return result.stdout


def wait_until(what: str, holds: Callable[[], object], limit_seconds: float = 120) -> None:
    """The seconds are the guest's, which pass at once while it is idle."""
    deadline = time.monotonic() + limit_seconds
    pause = 0.05
    while not holds():
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(pause)
        pause = min(2 * pause, 4)


class Background:
    """A program that runs beside the check, with its output in a file."""

    def __init__(self, command: str, log: Path) -> None:
        self.log = log
        with log.open("w") as output:
            self._process = subprocess.Popen(
                shlex.split(command), stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
            )

    @property
    def pid(self) -> int:
        return self._process.pid

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def is_running(self) -> bool:
        return self._process.poll() is None

    def wait(self) -> int:
        wait_until(f"the writer of {self.log} ends", lambda: not self.is_running())
        return self._process.returncode

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self._process.send_signal(how)
        return self.wait()

    def reload(self) -> None:
        self._process.send_signal(signal.SIGHUP)

    def kill(self) -> None:
        self.stop(signal.SIGKILL)
