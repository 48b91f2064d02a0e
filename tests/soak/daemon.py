"""One ibsmd on the rig, through all its restarts, and the ibsmctl that talks to it."""

import json
import random
import signal
import time

from footprint import Footprint
from processes import BOUND_SECONDS, Failure, Launcher, Process, finish

SMP_LOSS_PERCENT = 1
UNREACHABLE = 2
REFUSED = 3


class Daemon:
    def __init__(self, launcher: Launcher, name: str, host: str, priority: int, dice: random.Random) -> None:
        self.name = name
        self.host = host
        self.footprint = Footprint(name)
        self.calls = 0
        self.refusals = 0
        self.longest_call = 0.0
        self.terms_as_master = 0
        self._launcher = launcher
        self._priority = priority
        self._dice = dice
        self._process: Process | None = None
        self._has_answered = False
        self._last_role = ""

    def start(self) -> None:
        command = [self._launcher.ibsmd, "--state-dir", self.name, "-F", "ibsmd.yaml", "-p", self._priority]
        loss = {"RIG_SMP_LOSS": str(SMP_LOSS_PERCENT), "RIG_SEED": str(self._dice.getrandbits(32))}
        self._process = self._launcher.start(self.name, command, self._launcher.on(self.host) | loss)

    def stop(self, how: signal.Signals) -> int:
        """Returns the ID that the process had."""
        self.require_alive()
        assert self._process
        process, self._process = self._process, None
        self._has_answered, self._last_role = False, ""
        process.send_signal(how)
        finish(process, f"the {self.name}, after {how.name},")
        if process.returncode != (-how if how == signal.SIGKILL else 0):
            raise Failure(f"the {self.name} ended with status {process.returncode} after {how.name}")
        return process.pid

    def hang_up(self) -> None:
        if self._process and self._has_answered:
            self._process.send_signal(signal.SIGHUP)

    def require_alive(self) -> None:
        if self._process and self._process.poll() is not None:
            raise Failure(f"the {self.name} ended unasked, with status {self._process.returncode}")

    def sample(self) -> None:
        self.require_alive()
        if self._process and self._has_answered:
            self._launcher.note(f"{self.name}-footprint", str(self.footprint.sample(self._process.pid)))

    def role(self) -> str:
        """Empty while the daemon is stopped, or does not listen yet."""
        answer = self.control("status", "--json")
        role = str(json.loads(answer)["role"]) if answer else ""
        self.terms_as_master += role == "master" and self._last_role != "master"
        self._last_role = role
        return role

    def control(self, *words: str) -> str | None:
        """None if it is refused, or cannot be asked yet. Once a daemon has answered, silence is a failure."""
        if not self._process:
            return None
        what = f"ibsmctl {' '.join(words)} on the {self.name}"
        options = ["--socket", f"{self.name}/control.sock", "--timeout", BOUND_SECONDS]
        began = time.monotonic()
        call = self._launcher.start("ibsmctl", [self._launcher.ibsmctl, *options, *words])
        answer = finish(call, what, 2 * BOUND_SECONDS)
        self.require_alive()
        if call.returncode == UNREACHABLE and not self._has_answered:
            return None
        if call.returncode not in (0, 1, REFUSED):
            cause = answer.strip() or self._launcher.last_words("ibsmctl")
            raise Failure(f"{what} ended with status {call.returncode}: {cause}")
        self._has_answered = True
        self.calls += 1
        self.refusals += call.returncode == REFUSED
        self.longest_call = max(self.longest_call, time.monotonic() - began)
        return None if call.returncode == REFUSED else answer
