"""Step 2: the kernel's RMPP, which carries the SA's tables and the mirror."""

import time

from bed import Bed, ibsmd_only, sm_state
from fabric import CABLES, H1, HOSTS, PORTS, SM1, SM2, SWITCHES
from programs import run

NODES = HOSTS + SWITCHES


class Rmpp(Bed):
    def test_tables_of_many_segments_arrive_whole(self) -> None:
        self.bring_up()
        for port in (H1, SM1):
            self.assertEqual(self.count_records(port, "NR", "NodeRecord dump"), NODES)
            self.assertEqual(self.count_records(port, "LR", "LinkRecord dump"), 2 * CABLES)
            self.assertEqual(self.count_records(port, "SR", "ServiceRecord dump"), 0)
        # 463 segments, which is several of the kernel's windows.
        self.assertEqual(self.count_records(H1, "-p", "PathRecord dump"), NODES * NODES)

    def test_lost_segments_are_sent_again(self) -> None:
        self.bring_up()
        self.fabric.command("lose-gmps 150")
        self.assertEqual(self.count_records(H1, "-p", "PathRecord dump"), NODES * NODES)

    def test_osmtest_passes(self) -> None:
        self.bring_up()
        for flow in ("c", "v", "s", "m", "q", "a"):
            output = run(f"osmtest -g {H1.guid} -l osmtest-{flow}.log -i inventory -f {flow}", 600)
            self.assertRegex(output, 'TEST ".*" PASS', f"osmtest -f {flow}")

    def test_ibsmtest_passes(self) -> None:
        self.bring_up()
        lines = run(f"ibsmtest {H1.options}").splitlines()
        self.assertEqual({line.split()[0] for line in lines}, {"pass"}, "\n".join(lines))

    def test_a_standby_takes_over_with_the_same_lids(self) -> None:
        master = self.bring_up()
        self.add_standby()
        lids = [port.lid for port in PORTS]
        master.kill()
        self.wait_for_master(SM2)
        self.assertEqual([port.lid for port in PORTS], lids)
        self.assertEqual(self.count_records(H1, "NR", "NodeRecord dump"), NODES)

    @ibsmd_only
    def test_the_mirror_carries_what_no_sa_query_shows(self) -> None:
        master = self.bring_up()
        master.control("drain spine1")
        drained = master.control("status")["drained"]
        self.assertEqual(len(drained), 1)
        standby = self.add_standby()
        time.sleep(1)
        master.kill()
        self.wait_for_master(SM2)
        self.assertNotIn("by SA queries", standby.output())
        self.assertEqual(standby.control("status")["drained"], drained)
        self.bring_up()
        self.assertEqual(sm_state(SM2), "STANDBY")

    @ibsmd_only
    def test_a_master_that_has_lost_its_state_gets_it_from_its_standby(self) -> None:
        master = self.bring_up()
        master.control("drain spine1")
        drained = master.control("status")["drained"]
        self.assertEqual(len(drained), 1)
        # It must not take over in between. A standby has no SA, so the state can come only in SMInfo.
        settings = self.folder / "slow.yaml"
        settings.write_text("election: {poll_interval: 10min, patience: 1h}\n")
        standby = self.add_standby(f"-F {settings}")
        master.kill()
        master.forget_state()
        restarted = self.bring_up()
        self.assertIn("taking in the changes", restarted.output())
        self.assertNotIn("master of the subnet", standby.output())
        self.assertEqual(restarted.control("status")["drained"], drained)
