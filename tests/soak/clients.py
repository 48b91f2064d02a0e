"""What asks the SA: the hosts that load it, and the validator that judges the fabric."""

import json
import select
from dataclasses import dataclass

from fabric import HOSTS, JUDGE_HOST, LEAVES, SPINES, STEADY_HOSTS
from processes import BOUND_SECONDS, Failure, Launcher, finish

REQUESTS_PER_SECOND = 1000


@dataclass
class Served:
    paths: int
    joins: int
    leaves: int
    refusals: int
    longest_wait: float


class LoadClient:
    def __init__(self, launcher: Launcher, host: str, seed: int) -> None:
        self._launcher = launcher
        self._name = f"client-{host}"
        command = [launcher.client, seed, REQUESTS_PER_SECOND, BOUND_SECONDS, *STEADY_HOSTS]
        self._process = launcher.start(self._name, command, launcher.on(host))
        output = self._process.stdout
        if not (output and select.select([output], [], [], BOUND_SECONDS)[0] and output.readline()):
            raise self._failure("did not start")

    def require_alive(self) -> None:
        if self._process.poll() is not None:
            raise self._failure("gave up")

    def stop(self) -> Served:
        self._process.terminate()
        counts = finish(self._process, self._name)
        if self._process.returncode != 0:
            raise self._failure("gave up")
        return Served(**json.loads(counts))

    def _failure(self, what: str) -> Failure:
        return Failure(f"{self._name} {what}: {self._launcher.last_words(self._name)}")


def fault_in_fabric(launcher: Launcher) -> str | None:
    """None if every node is there and every flow of ibsmtest passes."""
    command = [launcher.ibsmtest, "--json", "--sample", len(HOSTS + LEAVES + SPINES)]
    # With no SA, each of the other flows would wait for its timeouts.
    for flows in ("fabric", "sm-info"), ():
        judge = launcher.start("ibsmtest", [*command, *flows], launcher.on(JUDGE_HOST))
        answer = finish(judge, "ibsmtest", 10 * BOUND_SECONDS)
        if judge.returncode not in (0, 1):
            raise Failure(f"ibsmtest ended with status {judge.returncode}: {launcher.last_words('ibsmtest')}")
        results = json.loads(answer)["flows"]
        for flow in results:
            if flow["outcome"] != "pass":
                return f"{flow['name']}: {flow['detail']}"
        if results[0]["detail"] != f"host ports: {len(HOSTS)}, switches: {len(LEAVES + SPINES)}":
            return f"some nodes are missing; {results[0]['detail']}"
    return None
