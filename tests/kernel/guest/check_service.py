"""Step 5: the Debian package under a live systemd, on an adapter with a port in each of two subnets."""

import json
import re
import shutil
import time
from pathlib import Path

from bed import FabricCheck
from fabric import Port
from programs import attempt, run, succeeds, wait_until

FIRST, SECOND = Port("dual", 1), Port("dual", 2)
TWO_SUBNETS = """
Ca 2 "dual"
Ca 1 "a"
Ca 1 "b"
Switch 2 "first"
[1] "dual"[1]
[2] "a"[1]
Switch 2 "second"
[1] "dual"[2]
[2] "b"[1]
"""
PACKAGE = next(Path("/kit").glob("ibsmd_*.deb"))
CONFIG = Path("/etc/ibsmd/ibsmd.yaml")
STATE = Path("/var/lib/ibsmd")
TENANT = "partitions: {list: [{name: red, key: 0x10, members: {full: [dual]}}]}\n"


def show(name: str, unit: str = "ibsmd") -> str:
    return run(f"systemctl show --value --property={name} {unit}").strip()


def own_pkeys() -> str:
    return run(f"smpquery {FIRST.options} -D pkeys 0")


class Service(FabricCheck):
    def setUp(self) -> None:
        self.make_fabric(TWO_SUBNETS, [FIRST, SECOND])
        self._cursor = run("journalctl --lines=0 --show-cursor").split()[-1]
        self.addCleanup(self._clean_up)
        if not Path("/usr/bin/ibsmd").exists():
            run(f"dpkg --install {PACKAGE}")

    def _clean_up(self) -> None:
        attempt("systemctl stop opensm opensm@* ibsmd ibsmd@*")
        leftovers = f"{CONFIG.parent}/* {STATE} /var/cache/opensm/* /etc/systemd/system/*.wants/ibsmd*"
        run(f"sh -c 'rm -rf {leftovers}'")
        (self.folder / "journal.log").write_text(self.journal())

    def journal(self, options: str = "") -> str:
        run("journalctl --sync")
        return run(f"journalctl --quiet --cursor={self._cursor} {options}")

    def load_driver(self) -> None:
        self.fabric.load_driver()
        run("udevadm settle")

    def start_opensm(self) -> None:
        run("systemctl start opensm")
        wait_until("OpenSM has brought up both ports", lambda: FIRST.is_active and SECOND.is_active)

    def wait_until_up(self, port: Port = FIRST, unit: str = "ibsmd") -> None:
        wait_until(f"port {port.number} is Active and has an SM", lambda: port.is_active and port.is_sm)
        wait_until(f"{unit} says so", lambda: "master; subnet up" in show("StatusText", unit))

    def start_service(self) -> None:
        self.load_driver()
        run("systemctl start ibsmd")
        self.assertTrue(FIRST.is_sm, "it was ready before it had its port")
        self.wait_until_up()

    def test_a_calibration_with_the_units_of_opensm(self) -> None:
        self.load_driver()
        self.start_opensm()
        run("systemctl stop opensm")
        self.fabric.unload_driver()
        self.load_driver()
        self.assertFalse(FIRST.is_active)
        self.start_opensm()

    def test_it_runs_in_its_sandbox(self) -> None:
        self.start_service()
        process = Path("/proc") / show("MainPID")
        self.assertEqual(process.owner(), "ibsmd")
        for confinement in ("CapEff:\t0+\n", "NoNewPrivs:\t1", "Seccomp:\t2"):
            self.assertRegex((process / "status").read_text(), confinement)
        self.assertFalse(succeeds(f"nsenter --mount -t {process.name} touch /etc/written"))
        run("ibsmctl status")
        self.assertEqual(self.journal("--unit=ibsmd --priority=warning"), "")
        run("systemctl stop ibsmd")
        self.assertEqual(show("Result"), "success")
        self.assertFalse(FIRST.is_sm)

    def test_installing_starts_nothing_and_gives_it_the_devices_that_are_there(self) -> None:
        run("dpkg --purge ibsmd")
        run("udevadm control --reload")
        self.load_driver()
        self.assertEqual(Path("/dev/infiniband/umad0").group(), "root")
        run(f"dpkg --install {PACKAGE}")
        self.assertEqual((show("ActiveState"), show("UnitFileState")), ("inactive", "disabled"))
        run("systemctl enable --now ibsmd")
        self.wait_until_up()

    def test_a_reload_is_in_force_when_it_returns_and_a_bad_one_changes_nothing(self) -> None:
        self.start_service()
        process = show("MainPID")
        CONFIG.write_text(TENANT)
        run("systemctl reload ibsmd")
        self.assertIn("0x8010", own_pkeys())
        CONFIG.write_text("partitions: nonsense\n")
        self.assertFalse(succeeds("systemctl reload ibsmd"))
        self.assertIn("0x8010", own_pkeys())

        CONFIG.write_text(TENANT.replace("0x10", "0x20"))
        run("systemctl kill --signal=HUP ibsmd")
        wait_until("the signal has reloaded it", lambda: "0x8020" in own_pkeys())
        wait_until("it is ready again", lambda: show("ActiveState") == "active")
        self.assertEqual(show("MainPID"), process)

    def test_the_watchdog_restarts_a_hung_daemon_and_no_other(self) -> None:
        self.start_service()
        process = show("MainPID")
        time.sleep(70)
        self.assertEqual(show("MainPID"), process)
        run("systemctl kill --signal=STOP ibsmd")
        wait_until("it has been restarted", lambda: show("MainPID") not in (process, "0"))
        self.assertIn("Watchdog timeout", self.journal())
        self.wait_until_up()

    def test_an_upgrade_leaves_it_running_and_removal_stops_it(self) -> None:
        CONFIG.write_text(TENANT)
        self.start_service()
        run("systemctl enable ibsmd")
        process = show("MainPID")
        run(f"dpkg-deb --raw-extract {PACKAGE} /tmp/newer")
        control = Path("/tmp/newer/DEBIAN/control")
        control.write_text(re.sub(r"(?m)^Version: .*", r"\g<0>+1", control.read_text()))
        run("dpkg-deb -Znone --build /tmp/newer /tmp/newer.deb")
        run("dpkg --install /tmp/newer.deb")
        self.assertEqual((show("MainPID"), show("UnitFileState")), (process, "enabled"))
        run("systemctl restart ibsmd")
        self.wait_until_up()
        self.assertEqual(json.loads(attempt("ibsmctl status --json").stdout)["last_sweep"]["table_blocks"], 0)

        run("dpkg --remove ibsmd")
        self.assertFalse(FIRST.is_sm)
        self.assertTrue(CONFIG.exists() and any(STATE.iterdir()))
        run("dpkg --purge ibsmd")
        self.assertFalse(STATE.exists())

    def test_the_adapter_appears_late_and_its_driver_is_loaded_again(self) -> None:
        attempt("rmmod softib")
        attempt("rmmod ib_umad")
        self.assertFalse(Path("/sys/module/ib_umad").exists())
        attempt("systemctl start ibsmd")
        time.sleep(15)
        self.assertIn("no InfiniBand device", self.journal())
        self.load_driver()
        self.wait_until_up()
        lid = FIRST.lid

        self.fabric.unload_driver()
        wait_until("it has noticed", lambda: "dual port 1 has gone" in self.journal())
        self.load_driver()
        self.wait_until_up()
        self.assertEqual(FIRST.lid, lid)

    def test_it_finds_the_cabled_port_though_links_train_late(self) -> None:
        for switch in ("first", "second"):
            self.fabric.command(f"unplug {switch} 1")
        self.load_driver()
        run("systemctl start ibsmd")
        self.fabric.command("plug second 1")
        self.wait_until_up(SECOND)

        # At the next boot the other link is quicker.
        time.sleep(2)
        run("systemctl stop ibsmd")
        self.fabric.command("unplug second 1")
        self.fabric.command("plug first 1")
        run("systemctl start ibsmd")
        time.sleep(20)
        self.fabric.command("plug second 1")
        self.wait_until_up(SECOND)
        self.assertFalse(FIRST.is_active)

    def test_a_second_subnet_is_pointed_out_and_its_instance_manages_it(self) -> None:
        self.start_service()
        instance = f"ibsmd@{SECOND.guid}"
        wait_until("the log names the instance", lambda: instance in self.journal("--priority=warning"))
        (CONFIG.parent / f"{SECOND.guid}.yaml").write_text("subnet: {prefix: 0xfe80000000000001}\n")
        run(f"systemctl enable --now {instance}")
        self.wait_until_up(SECOND, instance)
        wait_until("it has its prefix", lambda: SECOND.read("gids/0").startswith("fe80:0000:0000:0001"))
        run(f"systemctl reload {instance}")
        run("dpkg --remove ibsmd")
        self.assertFalse(FIRST.is_sm or SECOND.is_sm)

    def test_a_running_opensm_is_never_stopped(self) -> None:
        self.load_driver()
        self.start_opensm()
        units = [f"opensm@{port.guid}" for port in (FIRST, SECOND)]
        CONFIG.write_text("partitions: nonsense\n")
        self.assertFalse(succeeds("systemctl start ibsmd"))
        CONFIG.unlink()
        wait_until("the log says what to stop", lambda: f"systemctl stop {units[0]}" in self.journal())
        self.assertTrue(all(show("ActiveState", unit) == "active" for unit in units))
        run(f"systemctl stop {units[0]}")
        self.wait_until_up()
        self.assertEqual(show("ActiveState", units[1]), "active")

    def test_it_gets_its_port_when_it_is_started_together_with_opensm(self) -> None:
        self.load_driver()
        # One transaction, as at boot.
        run("systemd-run --property=Wants=opensm.service --property=Wants=ibsmd.service true")
        self.wait_until_up()
        wait_until("OpenSM has the other port", lambda: SECOND.is_active)
        self.assertNotIn("another subnet manager", self.journal())

    def test_a_trace_is_taken_from_within_the_sandbox(self) -> None:
        self.start_service()
        run("ibsmctl trace start /var/log/ibsmd/trace.pcap")
        run("ibsmctl sweep")
        run("ibsmctl trace stop")
        self.assertGreater(Path(shutil.copy("/var/log/ibsmd/trace.pcap", self.folder)).stat().st_size, 10_000)
