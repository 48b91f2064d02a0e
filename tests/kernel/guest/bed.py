"""What every check starts with: a cold fabric, a folder for its files, and a way to start subnet managers."""

import json
import os
import re
import shutil
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from fabric import PORTS, SM1, SM2, Fabric, Port, fat_tree
from programs import RESULTS, Background, attempt, run, succeeds, wait_until

IS_CALIBRATION = os.environ["MANAGER"] == "opensm"
DEFAULT_PARTITION = "Default=0x7fff,ipoib: ALL=full;\n"

Check = TypeVar("Check", bound=Callable[..., None])


def ibsmd_only(check: Check) -> Check:
    return unittest.skipIf(IS_CALIBRATION, "it is about ibsmd alone")(check)


def sm_state(port: Port) -> str:
    """What the SM on that port says of itself, such as MASTER."""
    found = re.search(r"SMINFO_(\w+)", attempt(f"sminfo {port.options} -D 0").stdout)
    return found[1] if found else "absent"


class Manager(Background):
    """ibsmd, or stock OpenSM when the checks themselves are on trial. Both take these flags."""

    def __init__(self, port: Port, folder: Path, name: str, flags: str, is_opensm: bool) -> None:
        self._is_opensm = is_opensm
        self._state = Path("/tmp") / folder.name / (name if "--observe" in flags else port.adapter)
        self._trace = folder / f"{name}.pcap"
        self._state.mkdir(parents=True, exist_ok=True)
        if is_opensm:
            program = f"env OSM_CACHE_DIR={self._state} OSM_TMP_DIR={self._state} opensm -d2 -f stdout"
        else:
            program = f"ibsmd --state-dir {self._state} --trace {self._trace}"
        super().__init__(f"{program} -g {port.guid} {flags}", folder / f"{name}.log")

    def kill(self) -> None:
        super().kill()
        if not self._is_opensm:
            self._trace.rename(self._trace.with_stem(f"{self._trace.stem}-killed"))

    def forget_state(self) -> None:
        shutil.rmtree(self._state)

    def control(self, command: str) -> Any:
        """The reply, which is empty if the command is refused or the daemon cannot be reached."""
        result = attempt(f"ibsmctl --socket {self._state}/control.sock {command} --json")
        return json.loads(result.stdout) if result.returncode in (0, 1) else {}


class FabricCheck(unittest.TestCase):
    def __str__(self) -> str:
        return self.id().split(".")[0].removeprefix("check_") + ": " + self._name().replace("_", " ")

    def _name(self) -> str:
        return self.id().split(".test_")[-1]

    def make_fabric(self, topology: str, ports: list[Port]) -> None:
        self.folder = RESULTS / self._name()
        self.folder.mkdir()
        os.chdir(self.folder)
        self.fabric = Fabric(self.folder, topology, ports)
        self.addCleanup(self.fabric.close)


class Bed(FabricCheck):
    def setUp(self) -> None:
        self.make_fabric(fat_tree(), PORTS)
        self.fabric.load_driver()
        self.partitions = DEFAULT_PARTITION
        self._starts = 0

    def start(self, name: str, command: str) -> Background:
        program = Background(command, self.folder / f"{name}.log")
        self.addCleanup(program.kill)
        return program

    def start_manager(self, port: Port, flags: str = "", is_opensm: bool = IS_CALIBRATION) -> Manager:
        partitions = self.folder / "partitions.conf"
        partitions.write_text(self.partitions)
        self._starts += 1
        name = f"{self._starts}-{port.adapter}"
        manager = Manager(port, self.folder, name, f"-P {partitions} {flags}", is_opensm)
        self.addCleanup(self._stop_cleanly, manager)
        return manager

    def _stop_cleanly(self, manager: Manager) -> None:
        if manager.is_running():
            self.assertEqual(manager.stop(), 0)
            self.assertRegex(manager.output(), "stopping|Exiting SM")

    def is_in_charge(self, master: Port) -> bool:
        """Every port is Active and names it, and its SA answers."""
        is_named = all(port.is_active and port.sm_lid == master.lid for port in PORTS)
        return is_named and succeeds(f"saquery {master.options} -c")

    def wait_for_master(self, master: Port) -> None:
        wait_until(f"{master.adapter} is in charge", lambda: self.is_in_charge(master))

    def bring_up(self, flags: str = "") -> Manager:
        master = self.start_manager(SM1, f"-p 10 {flags}")
        self.wait_for_master(SM1)
        return master

    def add_standby(self, flags: str = "") -> Manager:
        standby = self.start_manager(SM2, f"-p 5 {flags}")
        wait_until("the second SM stands by", lambda: sm_state(SM2) == "STANDBY")
        if not IS_CALIBRATION:
            wait_until("it mirrors the master", lambda: "mirroring the master" in standby.output())
        return standby

    def count_records(self, port: Port, query: str, heading: str) -> int:
        return run(f"saquery {port.options} -t 30000 {query}").count(heading)
