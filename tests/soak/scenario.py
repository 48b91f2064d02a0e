"""What a soak does: rounds of failovers under churn and load, each followed by a checkpoint."""

import random
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import fabric
from clients import LoadClient, fault_in_fabric
from daemon import SMP_LOSS_PERCENT, Daemon
from processes import BOUND_SECONDS, Failure, Launcher

SECONDS_BETWEEN_FAILOVERS = 4
SETTLING_SECONDS = 2 * BOUND_SECONDS
MOST_EVENTS = 10_000  # half of them about links and routes, and half about all else

# A lost trap is made up for soon, and a link that was held down returns soon.
CONFIGURATION = """\
subnet: {{sweep_interval: {sweep_seconds}s}}
health: {{poll_interval: 10s, hold_down: 5s}}
"""


@dataclass
class Chore:
    seconds: float  # between two turns, on average
    work: Callable[[], object]
    due: float = 0


class Soak:
    def __init__(self, launcher: Launcher, seed: int) -> None:
        # Dice for each purpose, so that the machine's timing changes only how their sequences interleave.
        def dice(purpose: str) -> random.Random:
            return random.Random(f"{seed} {purpose}")

        self._launcher = launcher
        self._failover_dice = dice("failovers")
        self._call_dice = dice("calls")
        self._time_dice = dice("times")
        self._client_seeds = {host: dice(host).getrandbits(32) for host in fabric.CLIENT_HOSTS}
        self._simulator = fabric.Simulator(launcher)
        self._churn = fabric.Churn(self._simulator, dice("churn"))
        # The survivor is never restarted, so that whatever it leaks adds up.
        self._survivor = Daemon(launcher, "survivor", fabric.MANAGER_HOSTS[0], 5, dice("survivor"))
        self._victim = Daemon(launcher, "victim", fabric.MANAGER_HOSTS[1], 10, dice("victim"))
        self._daemons = [self._survivor, self._victim]
        self._clients: list[LoadClient] = []
        self._watch = [Chore(0.5, self._look_at_processes)]
        self._disturbances = [Chore(0.25, self._churn.step), Chore(0.25, self._call), Chore(5, self._reload)]
        self._failovers: Counter[str] = Counter()
        self._are_events_full = False
        self._reloads = 0
        self._checkpoints = 0
        self._longest_checkpoint = 0.0

    def run(self, seconds: float) -> None:
        self._write_configuration()
        for daemon in self._daemons:
            daemon.start()
        self._checkpoint()
        # The rounds would take an hour to fill this half of the events.
        for _ in range(MOST_EVENTS // 2):
            self._survivor.control("reload")
        end = time.monotonic() + seconds
        self._clients = [LoadClient(self._launcher, host, seed) for host, seed in self._client_seeds.items()]
        while time.monotonic() < end:
            self._round()
            self._checkpoint()
            if not self._are_events_full:
                self._note_whether_events_still_fill()

    def conclude(self) -> Iterator[str]:
        """Stops the programs, and gives the lines of the summary as they are judged."""
        served = [client.stop() for client in self._clients]
        for daemon in self._daemons:
            daemon.stop(signal.SIGTERM)
        yield f"unplugged: {listed(self._churn.counts)}; SMPs lost: {SMP_LOSS_PERCENT}% each way"
        yield f"failovers: {listed(self._failovers)}; terms of the survivor: {self._survivor.terms_as_master}"
        yield (
            f"SA: paths {sum(each.paths for each in served)}, joins {sum(each.joins for each in served)}, "
            f"leaves {sum(each.leaves for each in served)}, "
            f"refused at first {sum(each.refusals for each in served)}; "
            f"longest wait {max(each.longest_wait for each in served):.1f} s of {BOUND_SECONDS} allowed"
        )
        yield (
            f"ibsmctl: calls {sum(each.calls for each in self._daemons)}, "
            f"refused {sum(each.refusals for each in self._daemons)}, reloads {self._reloads}; "
            f"longest wait {max(each.longest_call for each in self._daemons):.1f} s"
        )
        yield f"checkpoints: {self._checkpoints}; the longest took {self._longest_checkpoint:.1f} s"
        for daemon in self._daemons:
            yield f"{daemon.name}: {daemon.footprint.judge()}"

    def _note_whether_events_still_fill(self) -> None:
        events = self._survivor.control("events", "--last", str(MOST_EVENTS)) or ""
        self._are_events_full = len(events.splitlines()) >= MOST_EVENTS
        for daemon in self._daemons:
            daemon.footprint.excuse_memory_so_far()

    def _round(self) -> None:
        failovers: list[tuple[str, Callable[[], None]]] = [
            ("kills", partial(self._restart_master, signal.SIGKILL)),
            ("SIGTERMs", partial(self._restart_master, signal.SIGTERM)),
            ("splits", self._split_off_master),
            *[("handovers", lambda: self._make_master(self._pair()[1]))] * 3,
        ]
        self._failover_dice.shuffle(failovers)
        for kind, fail_over in failovers:
            self._pass(SECONDS_BETWEEN_FAILOVERS)
            self._launcher.note("soak", f"one of the {kind} begins")
            fail_over()
            self._failovers[kind] += 1
        self._pass(SECONDS_BETWEEN_FAILOVERS)

    def _restart_master(self, how: signal.Signals) -> None:
        self._make_master(self._victim)
        self._simulator.release(self._victim.stop(how))
        self._await_takeover(self._survivor)
        self._victim.start()

    def _split_off_master(self) -> None:
        """Cuts off the master's leaf until each side has a master, and then lets the two meet."""
        master, standby = self._pair()
        self._simulator.unplug(fabric.trunks_above(master.host))
        self._await_takeover(standby)
        self._simulator.plug_in(fabric.trunks_above(master.host))

    def _await_takeover(self, standby: Daemon) -> None:
        self._await(f"the {standby.name} did not take over", lambda: standby.role() == "master")
        self._pass(SECONDS_BETWEEN_FAILOVERS / 2)

    def _make_master(self, chosen: Daemon) -> None:
        def hand_over() -> bool:
            master = self._pair()[0]
            if master is not chosen:
                master.control("handover")
            return master is chosen

        self._await(f"the {chosen.name} was not handed the subnet", hand_over)

    def _pair(self) -> tuple[Daemon, Daemon]:
        """Waits until there is one master and one standby, and returns them."""
        by_role: dict[str, Daemon] = {}

        def is_settled() -> bool:
            by_role.clear()
            by_role.update({daemon.role(): daemon for daemon in self._daemons})
            return by_role.keys() == {"master", "standby"}

        self._await("the daemons did not become one master and one standby", is_settled)
        return by_role["master"], by_role["standby"]

    def _checkpoint(self) -> None:
        began = time.monotonic()
        self._churn.mend_all()
        while fault := self._fault_in_roles() or fault_in_fabric(self._launcher):
            self._launcher.note("soak", f"not whole yet: {fault}")
            if time.monotonic() > began + SETTLING_SECONDS:
                raise Failure(f"the fabric is not whole {SETTLING_SECONDS} s after the last fault: {fault}")
            self._do(self._watch, 1)
        self._checkpoints += 1
        self._longest_checkpoint = max(self._longest_checkpoint, time.monotonic() - began)

    def _fault_in_roles(self) -> str | None:
        roles = sorted(daemon.role() for daemon in self._daemons)
        return None if roles == ["master", "standby"] else f"the daemons' roles are {roles}"

    def _await(self, complaint: str, has_happened: Callable[[], bool]) -> None:
        deadline = time.monotonic() + SETTLING_SECONDS
        while not has_happened():
            if time.monotonic() > deadline:
                raise Failure(f"{complaint} in {SETTLING_SECONDS} s")
            self._pass(0.25)

    def _pass(self, seconds: float) -> None:
        self._do(self._watch + self._disturbances, seconds)

    def _do(self, chores: list[Chore], seconds: float) -> None:
        end = time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            chore = min(chores, key=lambda each: each.due)
            time.sleep(max(0, min(chore.due, end) - now))
            if chore.due <= end:
                chore.work()
                # Some turns follow so closely that they land in the middle of a sweep.
                chore.due = time.monotonic() + self._time_dice.expovariate(1 / chore.seconds)

    def _look_at_processes(self) -> None:
        for daemon in self._daemons:
            daemon.sample()
        for client in self._clients:
            client.require_alive()

    def _call(self) -> None:
        dice = self._call_dice
        switch = dice.choice(fabric.LEAVES + fabric.SPINES)
        commands = [
            *([name] for name in "problems nodes links partitions groups topology map sweep reroute".split()),
            ["events", "--last", "100"],  # a longer answer each time would look like a leak
            ["route", *dice.sample(fabric.HOSTS, 2)],
            ["what-if", switch],
            [dice.choice(["drain", "undrain"]), fabric.SPINES[0]],
        ]
        dice.choice(self._daemons).control(*dice.choice(commands))

    def _reload(self) -> None:
        self._reloads += 1
        self._write_configuration()
        by_signal, by_command = self._call_dice.sample(self._daemons, 2)
        by_signal.hang_up()
        by_command.control("reload")

    def _write_configuration(self) -> None:
        draft = self._launcher.scratch / "draft.yaml"
        draft.write_text(CONFIGURATION.format(sweep_seconds=2 + self._reloads % 2))
        draft.replace(self._launcher.scratch / "ibsmd.yaml")


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))
