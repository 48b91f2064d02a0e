"""A tree of leaves and spines on ibsim, and the faults of its cables."""

import os
import random
import re
import select
from collections import Counter, deque
from dataclasses import dataclass

from processes import BOUND_SECONDS, Failure, Launcher

LEAVES = [f"leaf{number}" for number in range(8)]
SPINES = [f"spine{number}" for number in range(4)]
HOSTS_PER_LEAF = 10
HOSTS = [f"h{number}" for number in range(len(LEAVES) * HOSTS_PER_LEAF)]

# Programs run on the first four leaves. Their hosts stay plugged in, as ibsim clears IsSM on a new link.
MANAGER_HOSTS = [HOSTS[0], HOSTS[HOSTS_PER_LEAF]]
CLIENT_HOSTS = [HOSTS[2 * HOSTS_PER_LEAF], HOSTS[3 * HOSTS_PER_LEAF]]
JUDGE_HOST = HOSTS[2 * HOSTS_PER_LEAF + 1]
STEADY_HOSTS = [*CLIENT_HOSTS, JUDGE_HOST]
SPARE_LEAVES = LEAVES[4:]
SPARE_HOSTS = [host for host in HOSTS if host not in MANAGER_HOSTS + STEADY_HOSTS]
# Each fault takes at most one spine from those leaves, so one is always left to join them.
MOST_FAULTS = len(SPINES) - 1


@dataclass(frozen=True)
class End:
    node: str
    port: int

    def __str__(self) -> str:
        return f'"{self.node}"[{self.port}]'


Cable = tuple[End, End]

TRUNKS: list[Cable] = [
    (End(leaf, HOSTS_PER_LEAF + 1 + spine_number), End(spine, 1 + leaf_number))
    for leaf_number, leaf in enumerate(LEAVES)
    for spine_number, spine in enumerate(SPINES)
]
CABLES: list[Cable] = TRUNKS + [
    (End(host, 1), End(LEAVES[number // HOSTS_PER_LEAF], 1 + number % HOSTS_PER_LEAF))
    for number, host in enumerate(HOSTS)
]


def cables_of(node: str) -> list[Cable]:
    return [cable for cable in CABLES if node in (cable[0].node, cable[1].node)]


def trunks_above(host: str) -> list[Cable]:
    leaf = cables_of(host)[0][1].node
    return [cable for cable in TRUNKS if cable[0].node == leaf]


def topology() -> str:
    text = ""
    for node in HOSTS + LEAVES + SPINES:
        ends = [cable if cable[0].node == node else (cable[1], cable[0]) for cable in cables_of(node)]
        text += f'{"Ca" if node in HOSTS else "Switch"}\t{len(ends)} "{node}"\n'
        text += "".join(f"[{near.port}]\t{far}\n" for near, far in ends) + "\n"
    return text


class Simulator:
    def __init__(self, launcher: Launcher) -> None:
        (launcher.scratch / "fabric.net").write_text(topology())
        self._process = launcher.start("ibsim", ["ibsim", "--start", "fabric.net"])
        self._cuts: Counter[Cable] = Counter()  # a cable is out while any fault covers it
        self._read_to_prompt()
        self._type("Attached")  # it reads its console only once its sockets are there

    def unplug(self, cables: list[Cable]) -> None:
        for cable in cables:
            if self._cuts[cable] == 0:
                self._change(f"Unlink {cable[0]}")
            self._cuts[cable] += 1

    def plug_in(self, cables: list[Cable]) -> None:
        for cable in cables:
            self._cuts[cable] -= 1
            if self._cuts[cable] == 0:
                self._change(f"Link {cable[0]} {cable[1]}")

    def reset(self, node: str) -> None:
        """Makes an unplugged node forget its LID and its master, as a reboot does."""
        self._change(f'Clear "{node}"')

    def release(self, pid: int) -> None:
        """Does for a killed process what the kernel would: ibsim itself keeps its place, and its IsSM."""
        for client in re.findall(rf"Client (\d+): pid {pid} ", self._type("Attached")):
            self._change(f"X {client}")

    def _change(self, command: str) -> None:
        if "#" in (answer := self._type(command)):
            raise Failure(f"ibsim refuses {command}: {answer}")

    def _type(self, command: str) -> str:
        assert self._process.stdin
        if self._process.poll() is None:
            print(command, file=self._process.stdin, flush=True)
        return self._read_to_prompt()

    def _read_to_prompt(self) -> str:
        assert self._process.stdout
        output = self._process.stdout.fileno()
        answer = b""
        while not answer.endswith(b"sim> "):
            if not select.select([output], [], [], BOUND_SECONDS)[0] or not (more := os.read(output, 4096)):
                raise Failure("ibsim has ended, or hangs")
            answer += more
        return answer.decode()


class Churn:
    def __init__(self, simulator: Simulator, dice: random.Random) -> None:
        self.counts: Counter[str] = Counter()
        self._simulator = simulator
        self._dice = dice
        self._faults: deque[list[Cable]] = deque()

    def step(self) -> None:
        """Makes a fault, or mends the oldest."""
        if self._dice.randrange(MOST_FAULTS) < len(self._faults):
            self._simulator.plug_in(self._faults.popleft())
            return
        kind = self._dice.choices(["cables", "hosts", "switches"], weights=[2, 2, 1])[0]
        self.counts[kind] += 1
        node = self._dice.choice(SPARE_HOSTS if kind == "hosts" else SPARE_LEAVES + SPINES)
        self._faults.append([self._dice.choice(TRUNKS)] if kind == "cables" else cables_of(node))
        self._simulator.unplug(self._faults[-1])
        if kind != "cables" and self._dice.random() < 0.5:
            self._simulator.reset(node)

    def mend_all(self) -> None:
        while self._faults:
            self._simulator.plug_in(self._faults.popleft())
