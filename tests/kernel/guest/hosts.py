"""Hosts with IPoIB. Each has a network namespace, so that its packets must cross the fabric."""

from pathlib import Path

from bed import Bed
from fabric import Port
from programs import attempt, run, succeeds, wait_until


class Host:
    def __init__(self, port: Port, number: int) -> None:
        self.port = port
        self.number = number
        self.shell = f"ip netns exec {port.adapter}"
        self._ip = f"ip -n {port.adapter}"
        wait_until("IPoIB has the port", self._interface)
        run(f"ip netns add {port.adapter}")
        run(f"ip link set {self._interface()} netns {port.adapter} name ib0")
        self._configure("ib0", 0)

    def _interface(self) -> str:
        for address in Path("/sys/class/net").glob("*/address"):
            if address.read_text().strip().replace(":", "").endswith(self.port.guid[2:]):
                return address.parent.name
        return ""

    # From the ranges for documentation. Network 0 is the default partition, and 1 is the tenant's.
    def ipv4(self, network: int = 0) -> str:
        return f"{('192.0.2', '198.51.100')[network]}.{self.number}"

    def ipv6(self, network: int = 0) -> str:
        return f"2001:db8:{network}::{self.number}"

    def _configure(self, interface: str, network: int) -> None:
        run(f"{self._ip} address add {self.ipv4(network)}/24 dev {interface}")
        run(f"{self._ip} address add {self.ipv6(network)}/64 dev {interface} nodad")
        run(f"{self._ip} link set {interface} up")

    def restart_interface(self) -> None:
        run(f"{self._ip} link set ib0 down")
        run(f"{self._ip} address flush dev ib0")
        self._configure("ib0", 0)

    def add_child(self, pkey: int) -> None:
        run(f"{self._ip} link add link ib0 name tenant type ipoib pkey {pkey:#x}")
        self._configure("tenant", 1)

    def has_carrier(self, interface: str = "ib0") -> bool:
        """It comes once the SA has accepted the join of the broadcast group."""
        return "LOWER_UP" in run(f"{self._ip} link show {interface}")

    def reaches(self, address: str) -> bool:
        """Resolves the address afresh, which takes multicast and a path. The packets fill IPoIB's MTU."""
        run(f"{self._ip} neighbour flush all")
        return succeeds(f"{self.shell} ping -c 1 -w 10 -s 1996 -M do {address}")

    def remove(self) -> None:
        attempt(f"ip netns delete {self.port.adapter}")


class BedWithHosts(Bed):
    def setUp(self) -> None:
        run("modprobe -a ib_ipoib rdma_ucm")
        super().setUp()

    def add_hosts(self, *ports: Port) -> list[Host]:
        hosts = [Host(port, number) for number, port in enumerate(ports, 1)]
        for host in hosts:
            self.addCleanup(host.remove)
        return hosts

    def expect_ping(self, source: Host, target: Host, network: int = 0) -> None:
        for address in (target.ipv4(network), target.ipv6(network)):
            wait_until(f"{source.port.adapter} can ping {address}", lambda: source.reaches(address), 30)
