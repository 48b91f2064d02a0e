"""The fabric that the checks run on, and the ports that the kernel has on it."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from programs import run, wait_until

LEAVES = 4
SPINES = 2
HOSTS_PER_LEAF = 8
HOSTS = LEAVES * HOSTS_PER_LEAF
SWITCHES = LEAVES + SPINES
CABLES = HOSTS + LEAVES * SPINES


@dataclass(frozen=True)
class Port:
    adapter: str
    number: int = 1

    def read(self, name: str) -> str:
        return Path(f"/sys/class/infiniband/{self.adapter}/ports/{self.number}/{name}").read_text().strip()

    @property
    def options(self) -> str:
        """Chooses this port for a program of infiniband-diags."""
        return f"-C {self.adapter} -P {self.number}"

    @property
    def guid(self) -> str:
        return "0x" + self.read("gids/0").replace(":", "")[16:]

    @property
    def lid(self) -> int:
        return int(self.read("lid"), 16)

    @property
    def sm_lid(self) -> int:
        return int(self.read("sm_lid"), 16)

    @property
    def pkeys(self) -> list[str]:
        return [key for index in range(4) if (key := self.read(f"pkeys/{index}")) != "0x0000"]

    @property
    def is_sm(self) -> bool:
        return bool(int(self.read("cap_mask"), 16) & 0x2)

    @property
    def is_active(self) -> bool:
        return self.read("state").endswith("ACTIVE")


PORTS = SM1, SM2, H1, H2, H3, H4 = [Port(name) for name in ("sm1", "sm2", "h1", "h2", "h3", "h4")]


def fat_tree() -> str:
    """The kernel's ports are dealt out to the leaves, and simulated hosts fill the rest."""
    hosts = [port.adapter for port in PORTS] + [f"simulated{index}" for index in range(len(PORTS), HOSTS)]
    lines = [f'Ca 1 "{host}"' for host in hosts]
    lines += [f'Switch {LEAVES} "spine{spine}"' for spine in range(SPINES)]
    for leaf in range(LEAVES):
        peers = [f'"{host}"[1]' for host in hosts[leaf::LEAVES]]
        peers += [f'"spine{spine}"[{leaf + 1}]' for spine in range(SPINES)]
        lines.append(f'Switch {len(peers)} "leaf{leaf}"')
        lines += [f"[{number}] {peer}" for number, peer in enumerate(peers, 1)]
    return "\n".join(lines) + "\n"


class Fabric:
    """A cold fabric, whose `ports` the kernel gets when the driver is loaded."""

    def __init__(self, folder: Path, topology: str, ports: list[Port]) -> None:
        self._ports = ports
        file = folder / "fabric.net"
        file.write_text(topology)
        adapters = dict.fromkeys(port.adapter for port in ports)
        command = ["/kit/softib-fabric", str(file), *adapters]
        with (folder / "fabric.log").open("w") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )

    def command(self, line: str) -> None:
        assert self._process.stdin and self._process.stdout
        print(line, file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "done\n", f"the fabric has refused `{line}`"

    def load_driver(self) -> None:
        run("modprobe -a softib ib_umad")
        self.command("add-adapters")
        last = Path(f"/dev/infiniband/issm{len(self._ports) - 1}")
        wait_until("the kernel has the adapters", last.exists)

    def unload_driver(self) -> None:
        self.command("remove-adapters")
        run("rmmod softib")

    def close(self) -> None:
        self._process.communicate()
        assert self._process.returncode == 0, "the fabric has failed"
