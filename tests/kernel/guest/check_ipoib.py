"""Step 3: the kernel's SA client, and IPoIB."""

import time

from bed import DEFAULT_PARTITION, IS_CALIBRATION, ibsmd_only
from fabric import H1, H2, H3, H4, SM1, SM2, Port
from hosts import BedWithHosts, Host
from programs import run, wait_until

BROADCAST = "ff12:401b:ffff::ffff:ffff"
TENANT = 0x8010


class Ipoib(BedWithHosts):
    def is_member(self, port: Port) -> bool:
        query = f"--smkey 1 MCMR --mgid {BROADCAST} --gid {port.read('gids/0')}"
        return self.count_records(H3, query, "MCMember Record dump") == 1

    def add_tenant(self, hosts: list[Host], members: str, pkey: int = TENANT) -> None:
        self.partitions = DEFAULT_PARTITION + f"tenant={pkey & 0x7FFF:#x},ipoib: {members};\n"
        for host in hosts:
            host.add_child(TENANT)

    def test_hosts_join_and_ping_over_ipv4_and_ipv6(self) -> None:
        one, other = self.add_hosts(H1, H2)
        self.assertFalse(one.has_carrier())
        self.bring_up()
        self.expect_ping(one, other)
        self.expect_ping(other, one)
        self.assertTrue(self.is_member(one.port))
        run(f"{one.shell} ip link set ib0 down")
        wait_until("the SA has seen it leave", lambda: not self.is_member(one.port))

    def test_a_tenant_works_for_its_members_and_nobody_else(self) -> None:
        hosts = full, limited, also_limited, stranger = self.add_hosts(H1, H2, H3, H4)
        self.add_tenant(hosts, f"{full.port.guid}=full, {limited.port.guid}, {also_limited.port.guid}")
        self.bring_up()
        self.expect_ping(limited, full, 1)
        self.expect_ping(full, also_limited, 1)
        self.expect_ping(stranger, full)
        self.assertFalse(stranger.has_carrier("tenant"))
        self.assertFalse(stranger.reaches(full.ipv4(1)))
        self.assertFalse(limited.reaches(also_limited.ipv4(1)))

    def test_a_reload_admits_a_host_to_a_tenant_and_expels_it(self) -> None:
        hosts = member, newcomer = self.add_hosts(H1, H2)
        self.add_tenant(hosts, f"{member.port.guid}=full")
        master = self.bring_up()
        self.expect_ping(newcomer, member)
        file = self.folder / "partitions.conf"
        file.write_text(self.partitions.replace(H1.guid, f"{H2.guid}=full, {H1.guid}"))
        master.reload()
        self.expect_ping(newcomer, member, 1)
        file.write_text(self.partitions)
        master.reload()
        wait_until("it is out again", lambda: not newcomer.reaches(member.ipv4(1)))
        self.expect_ping(newcomer, member)

    @ibsmd_only
    def test_a_command_moves_a_host_into_a_tenant_and_out_of_it(self) -> None:
        member, mover = self.add_hosts(H1, H2)
        keys = self.folder / "keys.yaml"
        keys.write_text("keys: {m_key: 0xabcdef, m_key_protection: 1, sm_key: 0x1234, sa_key: 0x5678}\n")
        self.partitions = "Default=0x7fff,ipoib: ALL=limited;\n"
        master = self.bring_up(f"-F {keys}")

        def change(command: str) -> None:
            self.assertEqual(master.control(f"tenant {command}").get("pending"), [])

        change(f"add red --create {H1.guid}")
        change(f"add blue --create {H2.guid}")
        wait_until("each has joined its tenant's group", lambda: member.has_carrier() and mover.has_carrier())
        self.assertFalse(mover.reaches(member.ipv4()))
        for _ in range(2):
            change(f"move blue red {H2.guid}")
            wait_until("IPv4 works by itself", lambda: mover.reaches(member.ipv4()), 30)
            # Linux asks to join its IPv6 groups under a new P_Key only when the interface starts.
            member.restart_interface()
            mover.restart_interface()
            self.expect_ping(mover, member)
            self.expect_ping(member, mover)
            change(f"move red blue {H2.guid}")
            self.assertFalse(mover.reaches(member.ipv6()))
            self.assertFalse(mover.reaches(member.ipv4()))
            self.assertFalse(member.reaches(mover.ipv4()))

    def test_hosts_rejoin_after_a_takeover(self) -> None:
        one, other = self.add_hosts(H1, H2)
        master = self.bring_up()
        standby = self.add_standby()
        self.expect_ping(one, other)
        master.kill()
        self.wait_for_master(SM2)
        self.expect_ping(one, other)
        self.assertTrue(self.is_member(one.port))
        if not IS_CALIBRATION:
            self.assertIn("the SA answers from the last master's view", standby.output())

    def test_hosts_rejoin_a_manager_that_knows_nothing(self) -> None:
        one, other = self.add_hosts(H1, H2)
        master = self.bring_up()
        self.expect_ping(one, other)
        master.kill()
        master.forget_state()
        # Its LID is the same, so only ClientReregister tells the hosts.
        self.start_manager(SM1)
        self.wait_for_master(SM1)
        wait_until("the hosts have joined again", lambda: self.is_member(H1) and self.is_member(H2))
        self.expect_ping(one, other)

    @ibsmd_only
    def test_a_live_fabric_moves_from_opensm_and_back(self) -> None:
        one, other = self.add_hosts(H1, H2)
        opensm = self.start_manager(SM1, "-p 10", is_opensm=True)
        self.expect_ping(one, other)
        lids = H1.lid, H2.lid
        self.add_standby()
        opensm.stop()
        self.wait_for_master(SM2)
        self.expect_ping(one, other)
        self.start_manager(SM1, "-p 10", is_opensm=True)
        self.wait_for_master(SM1)
        self.expect_ping(one, other)
        self.assertEqual((H1.lid, H2.lid), lids)

    def test_multicast_and_paths_survive_the_loss_of_each_cable(self) -> None:
        one, other = self.add_hosts(H1, H2)
        self.bring_up()
        for uplink in ("leaf2 9", "leaf2 10"):
            self.expect_ping(one, other)
            self.fabric.command(f"unplug {uplink}")
            self.expect_ping(one, other)
            self.fabric.command(f"plug {uplink}")
            time.sleep(2)
        self.fabric.command("unplug h1 1")
        wait_until("the SA has dropped the host", lambda: not self.is_member(H1))
        self.fabric.command("plug h1 1")
        self.expect_ping(other, one)

    def test_the_ping_check_fails_without_a_broadcast_group(self) -> None:
        one, other = self.add_hosts(H1, H2)
        self.partitions = "Default=0x7fff: ALL=full;\n"
        self.bring_up()
        self.assertRaisesRegex(AssertionError, "can ping", self.expect_ping, one, other)

    def test_the_tenant_check_fails_with_a_wrong_pkey(self) -> None:
        hosts = one, other = self.add_hosts(H1, H2)
        self.add_tenant(hosts, "ALL=full", TENANT + 1)
        self.bring_up()
        self.expect_ping(one, other)
        self.assertRaisesRegex(AssertionError, "can ping", self.expect_ping, one, other, 1)
