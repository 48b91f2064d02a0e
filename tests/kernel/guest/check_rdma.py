"""Step 4: rdma_cm and reliable connections, through the programs that a cluster runs."""

import random
import re
import signal
import time
from collections.abc import Callable
from pathlib import Path

from bed import DEFAULT_PARTITION
from fabric import H1, H2, SM1, SM2, Port
from hosts import BedWithHosts, Host
from programs import attempt, run, wait_until

EXPORT = Path("/srv/export")
MOUNT = Path("/mnt")
NFS_RDMA_PORT = 20049


class Rdma(BedWithHosts):
    def connect(self) -> tuple[Host, Host]:
        server, client = self.add_hosts(H1, H2)
        self.master = self.bring_up()
        self.expect_ping(client, server)
        return server, client

    def rping(self, server: Host, client: Host, address: str) -> None:
        listener = self.start("rping-server", f"{server.shell} rping -s -a {address} -C 20 -S 60000 -V")
        time.sleep(1)
        output = run(f"{client.shell} rping -c -a {address} -C 20 -S 60000 -V -d")
        # Two for each round.
        self.assertEqual(output.count("send completion"), 40, output[-2000:])
        self.assertEqual(listener.wait(), 0)

    def test_rping_over_ipv4_and_ipv6(self) -> None:
        server, client = self.connect()
        self.rping(server, client, server.ipv4())
        self.rping(server, client, server.ipv6())

    def test_rping_within_a_tenant_that_has_no_other_way(self) -> None:
        server, client = self.add_hosts(H1, H2)
        self.partitions = DEFAULT_PARTITION.replace("ALL=full", "ALL=limited, SELF=full")
        self.partitions += f"tenant=0x10,ipoib: {server.port.guid}=full, {client.port.guid}=limited;\n"
        for host in (server, client):
            host.add_child(0x8010)
        self.bring_up()
        self.expect_ping(client, server, 1)
        self.assertFalse(client.reaches(server.ipv4()))
        self.rping(server, client, server.ipv4(1))

    def test_rping_to_the_host_of_the_sm_with_an_lmc_a_prefix_and_an_sl(self) -> None:
        server, client = self.add_hosts(SM1, H2)
        self.partitions = DEFAULT_PARTITION.replace("ipoib", "ipoib,sl=1,mtu=5")
        self.bring_up("--lmc 2 --subnet_prefix 0xfe80000000000005 --sm_sl 2")
        self.expect_ping(client, server)
        self.assertEqual((H2.read("lid_mask_count"), H2.read("sm_sl")), ("2", "2"))
        self.rping(server, client, server.ipv4())

    def test_dapltest_sends_reads_and_writes(self) -> None:
        server, client = self.connect()
        self.start("dapltest-server", f"{server.shell} dapltest -T S -D ofa-v2-ib0")
        time.sleep(2)
        transfers = "client SR 4096 server RW 65536 server RR 65536 server SR 256"
        output = run(f"{client.shell} dapltest -T T -D ofa-v2-ib0 -s {server.ipv4()} -i 20 -V {transfers}")
        (self.folder / "dapltest.log").write_text(output)
        self.assertIn("Total RDMA Read", output)

    def mount_nfs(self, server: Host, client: Host) -> Callable[[], None]:
        """Gives a check that reads a file from the kernel's server. Debian's NFS-Ganesha has no RDMA."""
        content = random.randbytes(3 << 20)
        EXPORT.mkdir(parents=True, exist_ok=True)
        run("modprobe -a nfsd nfsv4 rpcrdma")
        run(f"mount -t tmpfs tmpfs {EXPORT}")
        self.addCleanup(attempt, f"umount -l {EXPORT}")
        (EXPORT / "file").write_bytes(content)
        script = self.folder / "nfsd.sh"
        script.write_text(f"""set -e
            mount -t nfsd nfsd /proc/fs/nfsd
            exportfs -o ro,fsid=0,insecure,no_subtree_check {client.ipv4()}:{EXPORT}
            rpc.nfsd --no-nfs-version 3 --rdma={NFS_RDMA_PORT} --grace-time 10 2
            exec rpc.mountd --foreground --no-nfs-version 3
        """)
        daemon = self.start("nfsd", f"{server.shell} sh {script}")
        self.addCleanup(attempt, f"nsenter --net --mount -t {daemon.pid} rpc.nfsd 0")
        time.sleep(3)
        options = f"vers=4.2,proto=rdma,port={NFS_RDMA_PORT},soft"
        # `ip netns exec` would hide the mount from us.
        on_client = f"nsenter --net=/run/netns/{client.port.adapter}"
        run(f"{on_client} mount -t nfs -o {options} {server.ipv4()}:/ {MOUNT}")
        self.addCleanup(run, f"umount {MOUNT}")
        self.assertIn("proto=rdma", Path("/proc/mounts").read_text())

        def read_file() -> None:
            Path("/proc/sys/vm/drop_caches").write_text("1")
            self.assertTrue((MOUNT / "file").read_bytes() == content, "the file has come back changed")

        return read_file

    def test_a_file_is_read_over_nfs(self) -> None:
        self.mount_nfs(*self.connect())()

    def test_traffic_runs_through_a_restart_and_a_failover(self) -> None:
        server, client = self.connect()
        read_file = self.mount_nfs(server, client)
        connection = run("rdma resource show cm_id")
        self.assertIn("state CONNECT", connection)
        ping = self.start("ping", f"{client.shell} ping -i 0.05 -O {server.ipv4()}")

        def read_until_master(master_port: Port) -> None:
            def read_and_look() -> bool:
                read_file()
                return self.is_in_charge(master_port)

            wait_until("the new master is in charge", read_and_look)
            read_file()
            self.rping(server, client, server.ipv4())

        self.assertEqual(self.master.stop(), 0)
        read_file()
        restarted = self.start_manager(SM1, "-p 10")
        read_until_master(SM1)
        self.add_standby()
        restarted.kill()
        read_until_master(SM2)

        self.assertEqual(run("rdma resource show cm_id"), connection, "NFS has had to connect again")
        ping.stop(signal.SIGINT)
        sent, received = map(int, re.findall(r"(\d+) (?:packets transmitted|received)", ping.output()))
        # The last may have been on its way.
        self.assertGreaterEqual(received, max(sent - 1, 1))
