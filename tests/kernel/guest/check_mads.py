"""Step 1: ib_umad, issm, and the kernel's handling of directed routes."""

import re
import time

from bed import Bed, Manager, ibsmd_only, sm_state
from fabric import CABLES, H1, H2, HOSTS, PORTS, SM1, SM2, SWITCHES, Port
from programs import attempt, run, succeeds, wait_until


class Mads(Bed):
    def test_ports_become_active_and_the_diagnostics_agree(self) -> None:
        self.assertIn("State: Initializing", run("ibstat h1"))
        self.bring_up()
        for port in PORTS:
            self.assertRegex(run(f"ibstat {port.adapter}"), rf"(?s)State: Active.*SM lid: {SM1.lid}\n")
        for route in ("", "-D 0,1,9,1,1"):
            answer = run(f"sminfo {H1.options} {route}")
            self.assertRegex(answer, f"sm guid {int(SM1.guid, 16):#x},.*SMINFO_MASTER")

        dump = run(f"ibnetdiscover {H1.options}")
        lids = re.findall(r"(?:port 0|#) lid (\d+) lmc", dump)
        self.assertEqual(len(set(lids) - {"0"}), HOSTS + SWITCHES)
        self.assertEqual(run(f"iblinkinfo {H1.options} --line").count("Active/"), 2 * CABLES)
        self.assertIn("To ca", run(f"ibtracert {H1.options} {H1.lid} {H2.lid}"))

    def test_issm_is_held_until_the_manager_dies(self) -> None:
        master = self.bring_up()
        self.assertTrue(SM1.is_sm)
        self.assertEqual(sm_state(SM1), "MASTER")
        master.kill()
        wait_until("IsSM is clear", lambda: not SM1.is_sm)

    def test_a_trap_brings_back_a_host(self) -> None:
        # With no periodic sweeps, only the switch's trap can tell.
        self.bring_up("-s 0")
        lid = H1.lid
        self.assertEqual(self.count_records(H2, f"NR {lid}", "NodeRecord dump"), 1)
        self.fabric.command("unplug h1 1")
        wait_until("the SA forgets it", lambda: self.count_records(H2, f"NR {lid}", "NodeRecord dump") == 0)
        self.assertFalse(H1.is_active)
        self.fabric.command("plug h1 1")
        wait_until("it is Active again", lambda: H1.is_active)
        self.assertEqual(H1.lid, lid)

    def test_a_better_manager_is_handed_the_subnet(self) -> None:
        self.start_manager(SM2, "-p 5")
        self.wait_for_master(SM2)
        lids = [port.lid for port in PORTS]
        self.bring_up()
        self.assertEqual(sm_state(SM2), "STANDBY")
        self.assertEqual([port.lid for port in PORTS], lids)

    def test_m_keys_lock_out_strangers_but_not_a_standby(self) -> None:
        settings = self.folder / "opensm.conf"
        settings.write_text("m_key 0x5345435245542121\nm_key_protection_level 2\n")
        master = self.bring_up(f"-F {settings}")
        query = f"smpquery {H1.options} nodedesc {H2.lid}"
        self.assertFalse(succeeds(query))
        self.assertIn("h2", run(f"{query} -y 0x5345435245542121"))
        self.start_manager(SM2, f"-p 5 -F {settings}")
        time.sleep(5)
        self.assertEqual(H1.sm_lid, SM1.lid)
        master.kill()
        self.wait_for_master(SM2)

    @ibsmd_only
    def test_a_second_daemon_on_the_port_is_told_why_it_cannot_start(self) -> None:
        self.bring_up()
        rival = attempt(f"ibsmd --state-dir /tmp/rival -g {SM1.guid}")
        self.assertEqual(rival.returncode, 1)
        self.assertIn("another subnet manager holds sm1 port 1", rival.stdout)
        self.assertEqual(sm_state(SM1), "MASTER")

    @ibsmd_only
    def test_a_quiet_fabric_stays_healthy_through_audits_and_counter_polls(self) -> None:
        master = self.bring_up()
        time.sleep(130)
        self.assertEqual(master.control("status")["health"], "ok")
        self.assertNotRegex(master.output(), r" (warning|error) ")

    def start_observer(self, port: Port) -> Manager:
        observer = self.start_manager(port, "--observe")
        wait_until("it has read the fabric", lambda: "nodes" in observer.control("nodes"))
        self.assertEqual(len(observer.control("nodes")["nodes"]), HOSTS + SWITCHES)
        return observer

    @ibsmd_only
    def test_an_observer_changes_nothing_and_shares_a_port_with_any_master(self) -> None:
        observer = self.start_observer(SM1)
        time.sleep(15)
        self.assertFalse(SM1.is_sm or any(port.lid for port in PORTS))
        for is_opensm in (True, False):
            master = self.start_manager(SM1, is_opensm=is_opensm)
            self.wait_for_master(SM1)
            wait_until("it sees the LIDs", lambda: observer.control(f"nodes {H1.lid}").get("nodes"))
            self.assertEqual(self.start_observer(SM1).stop(), 0)
            self.assertTrue(self.is_in_charge(SM1))
            self.assertEqual(master.stop(), 0)

    @ibsmd_only
    def test_a_plan_foretells_a_takeover_and_a_reload(self) -> None:
        self.partitions += f"red=0x10: {H1.guid}=full;\n"
        opensm = self.start_manager(SM1, is_opensm=True)
        self.wait_for_master(SM1)
        plan = self.start_observer(H2).control("plan")
        self.assertEqual((plan["of"], plan["lids"], plan["pkeys"]), ("takeover", [], []))
        before = [(port.lid, port.pkeys) for port in PORTS]
        opensm.stop()
        master = self.start_manager(SM2)
        self.wait_for_master(SM2)

        (self.folder / "partitions.conf").write_text(self.partitions + f"blue=0x20: {H2.guid};\n")
        (change,) = master.control("plan")["pkeys"]
        self.assertEqual([(port.lid, port.pkeys) for port in PORTS], before)
        master.control("reload")
        self.assertEqual((change["port_guid"], change["after"]), (H2.guid, H2.pkeys))
