# Settings for ibsmd. Any that is left out keeps its default, and flags override them all.
# Check this file with `ibsmd --check-config -F FILE`. SIGHUP makes the daemon read it again.
# A value in a comment is for a cold fabric. Unless you write it, a running fabric keeps what it has.

port:
  # The GUID of the local port to manage from. With no choice, the last one managed, or the first with a link.
  # Takes 0x and up to 16 hexadecimal digits, or any. Flag: -g. In OpenSM: guid.
  guid: any

  # The local device to manage from.
  # Takes a name such as mlx5_0, or any. Flag: --device.
  device: any

  # The port of that device; 0 on a switch.
  # Takes a whole number from 0 to 254, or any. Flag: --port.
  number: any

election:
  # Among subnet managers, the highest priority becomes master, then the lowest GUID.
  # Takes a whole number from 0 to 15. Flag: -p. In OpenSM: sm_priority.
  priority: 0

  # How often a standby asks after the master.
  # Takes a time with its unit, from 10ms to 10min.
  poll_interval: 100ms

  # How long a standby waits for a silent master before it takes over.
  # Takes a time with its unit, from 20ms to 1h.
  patience: 3s

  # The port GUIDs of the only subnet managers to heed. With none, any that has the SM_Key.
  # Takes a list of GUIDs. In OpenSM: allowed_sm_guids.
  allowed_sm_guids: []

smps:
  # How many subnet management packets may be on the wire at once.
  # Takes a whole number from 1 to 1024. Flag: -n. In OpenSM: max_wire_smps.
  window: 64

  # How many of those may go to one device, which drops what it cannot hold.
  # Takes a whole number from 1 to 64. In OpenSM: max_wire_smps_per_device.
  device_window: 4

  # How long to wait for each reply.
  # Takes a time with its unit, from 1ms to 1min. Flag: -t. In OpenSM: transaction_timeout.
  timeout: 200ms

  # How many more times an unanswered packet is sent.
  # Takes a whole number from 0 to 100. Flag: --retries. In OpenSM: transaction_retries.
  retries: 3

subnet:
  # The upper half of every port's GID.
  # Takes 0x and up to 16 hexadecimal digits. Flag: --subnet_prefix. In OpenSM: subnet_prefix.
  # prefix: 0xfe80000000000000

  # Each host port gets 2^lmc LIDs.
  # Takes a whole number from 0 to 7. Flag: -l. In OpenSM: lmc.
  # lmc: 0

  # The service level on which hosts reach the subnet manager.
  # Takes a whole number from 0 to 15. Flag: --sm_sl. In OpenSM: sm_sl.
  # sm_sl: 0

  # The longest that a packet takes to cross the subnet, as told to hosts.
  # Takes a time with its unit, from 4.1us to 2.44h. In OpenSM: subnet_timeout.
  # subnet_timeout: 1.07s

  # How often to look for changes whose traps were lost.
  # Takes a time with its unit, from 100ms to 24h, or off. Flag: -s. In OpenSM: sweep_interval.
  sweep_interval: 10s

  # How long the routes must stand still before they are moved to better balanced ones.
  # Takes a time with its unit, from 1s to 24h, or off.
  rebalance_after: 20s

  # Whether to give out LIDs afresh at the start, which disrupts traffic.
  # Takes true or false. Flag: -r. In OpenSM: reassign_lids.
  reassign_lids: false

  # Whether a partition's IPv6 solicited-node groups share one MLID, so that hosts do not use them all up.
  # Takes true or false. Flag: --consolidate_ipv6_snm_req. In OpenSM: consolidate_ipv6_snm_req.
  consolidate_ipv6_snm_req: false

  # With experimental, the ports of SR-IOV virtual functions are managed. That has not met hardware.
  # Takes one of off, disabled, experimental. In OpenSM: virt_enabled.
  virtual_ports: off

  # The router port through which each other subnet is reached. The first entry whose router is there counts.
  # Takes up to 4096 entries of the form PREFIX via GUID, where either may be any.
  prefix_routes: []

  # A file with a prefix and a GUID on each line, in place of prefix_routes.
  # prefix_routes_file: PATH

links:
  # The most virtual lanes for data that a link may use.
  # Takes one of 1, 2, 4, 8, 15. In OpenSM: max_op_vls.
  # max_lanes: 15

  # The largest packets, in bytes, that a link may carry.
  # Takes one of 256, 512, 1024, 2048, 4096.
  # max_mtu: 4096

  # How long a packet may stay in a switch.
  # Takes a time with its unit, from 4.1us to 2.15s, or forever. In OpenSM: packet_life_time.
  # switch_life_time: 1.07s

  # How long a packet may wait at the head of a queue towards another switch.
  # Takes a time with its unit, from 4.1us to 2.15s, or forever. In OpenSM: head_of_queue_lifetime.
  # trunk_head_of_queue_life: 1.07s

  # How long a packet may wait at the head of a queue towards a host or router.
  # Takes a time with its unit, from 4.1us to 2.15s, or forever. In OpenSM: leaf_head_of_queue_lifetime.
  # edge_head_of_queue_life: 268ms

  # How many packets in a row may expire before a VL towards another switch is stalled.
  # Takes a whole number from 0 to 7. In OpenSM: vl_stall_count.
  # trunk_stall_count: 7

  # How many packets in a row may expire before a VL towards a host or router is stalled.
  # Takes a whole number from 0 to 7. In OpenSM: leaf_vl_stall_count.
  # edge_stall_count: 7

  # The count of physical errors past which a port reports a link integrity error.
  # Takes a whole number from 0 to 15. In OpenSM: local_phy_errors_threshold.
  # phy_error_threshold: 8

  # The count of buffer overruns past which a port reports them.
  # Takes a whole number from 0 to 15. In OpenSM: overrun_errors_threshold.
  # overrun_threshold: 8

  # The widths that links may train to.
  # Takes all, unchanged, or some of 1x, 4x, 8x, 12x, 2x. In OpenSM: force_link_width.
  # widths: [all]

  # The speeds up to QDR that links may train to.
  # Takes all, unchanged, or some of sdr, ddr, qdr. In OpenSM: force_link_speed.
  # speeds: [all]

  # The speeds from FDR to NDR that links may train to.
  # Takes all, none, unchanged, or some of fdr, edr, hdr, ndr. In OpenSM: force_link_speed_ext.
  # extended_speeds: [all]

  # The speeds from XDR on that links may train to.
  # Takes all, unchanged, or some of xdr. In OpenSM: force_link_speed_ext2.
  # extended_speeds2: [all]

  # Whether links between NVIDIA's devices may train to FDR10.
  # Takes one of unchanged, enabled, disabled. In OpenSM: fdr10.
  fdr10: unchanged

routing:
  # The routing engines to try in turn, before auto.
  # Takes a list such as [ftree, updn]. Flag: -R. In OpenSM: routing_engine.
  engines: []

  # The top switches, for updn and ftree.
  # Takes a list of GUIDs.
  roots: []

  # The port GUIDs of the hosts to route first, in this order.
  # Takes a list of GUIDs.
  order: []

  # The port GUIDs of the compute hosts, which are routed next.
  # Takes a list of GUIDs.
  compute_ports: []

  # The port GUIDs of the storage hosts, which are routed after those.
  # Takes a list of GUIDs.
  io_ports: []

  # A dump of forwarding tables, for the engine named file.
  # Takes a path, or none. Flag: -U. In OpenSM: lfts_file.
  tables_file: none

  # Whether an engine that is chosen by name may give routes that can deadlock.
  # Takes true or false. Flag: --allow-credit-loops.
  allow_credit_loops: false

  # A file with a GUID on each line, in place of roots.
  # roots_file: PATH

  # A file with a GUID on each line, in place of order.
  # order_file: PATH

  # A file with a GUID on each line, in place of compute_ports.
  # compute_ports_file: PATH

  # A file with a GUID on each line, in place of io_ports.
  # io_ports_file: PATH

partitions:
  # In which directions switches drop packets of partitions that a host is not in.
  # Takes one of off, in, out, both. Flag: -Z. In OpenSM: part_enforce.
  enforcement: both

  # Whether a port may hold both the full and the limited key of a partition.
  # Takes true or false. Flag: -W. In OpenSM: allow_both_pkeys.
  allow_both_memberships: false

  # Whether to refuse a file with no partitions while some are in force, in place of keeping those.
  # Takes true or false.
  default_file_is_missing: false

  # The partitions. Without any, ports keep those that they hold, and a new fabric is open to all.
  # list: [{name: red, key: 0x10, ipoib: {mtu: 4096}, members: {full: ["red-*"]}}]

  # A file in the format of OpenSM's partitions.conf, in place of list.
  # file: PATH

qos:
  # Whether to set VL tables, apply the QoS rules, and let routing use more than one VL.
  # Takes true or false. Flag: -Q. In OpenSM: qos.
  enabled: false

  # The level of a path query is that of the first rule that it matches.
  # rules: [{destination: ["storage-*"], level: {sl: 1, rate_limit: 100Gb/s}}]

  # The level of a path query that matches no rule.
  # default_level: {sl: 0, mtu_limit: 4096}

  # VL tables: high_limit, high_arbitration, low_arbitration and sl_to_vl.
  # all_ports: {high_limit: 4, low_arbitration: ["0:64", "1:192"]}

  # VL tables for this kind of port, where they differ from all_ports.
  # adapters: {high_limit: 0}

  # VL tables for this kind of port, where they differ from all_ports.
  # switch_port0: {high_limit: 0}

  # VL tables for this kind of port, where they differ from all_ports.
  # switch_ports: {high_limit: 0}

  # VL tables for this kind of port, where they differ from all_ports.
  # routers: {high_limit: 0}

  # A file in the format of OpenSM's qos-policy.conf, in place of rules and default_level.
  # policy_file: PATH

congestion:
  # Whether to give switches and adapters their settings for congestion control.
  # Takes true or false. Flag: --congestion_control. In OpenSM: congestion_control.
  enabled: false

  # How many devices are given them at once.
  # Takes a whole number from 1 to 1024. In OpenSM: cc_max_outstanding_mads.
  window: 64

  # Which of a switch's settings to change. The packet size goes with the threshold.
  # Takes all, unchanged, or some of victim_ports, credit_ports, threshold, starvation, marking_rate. In OpenSM: cc_sw_cong_setting_control_map.
  switch_parts: [unchanged]

  # The switch ports that mark packets even when the congestion lies further on.
  # Takes port numbers or ranges, such as 1-18, 20. In OpenSM: cc_sw_cong_setting_victim_mask.
  victim_ports: []

  # The switch ports that hold back credits.
  # Takes port numbers or ranges, such as 1-18, 20. In OpenSM: cc_sw_cong_setting_credit_mask.
  credit_ports: []

  # How readily a switch marks packets: 0 never, and 15 soonest.
  # Takes a whole number from 0 to 15. In OpenSM: cc_sw_cong_setting_threshold.
  threshold: 0

  # Packets of fewer credits, of 64 bytes each, are not marked.
  # Takes a whole number from 0 to 255. In OpenSM: cc_sw_cong_setting_packet_size.
  packet_size: 0

  # How readily a switch holds back credits: 0 never, and 15 soonest.
  # Takes a whole number from 0 to 15. In OpenSM: cc_sw_cong_setting_credit_starvation_threshold.
  starvation_threshold: 0

  # How long it holds them back.
  # Takes a shift (0 to 3) and a multiplier (0 to 16383), such as 0:100. In OpenSM: cc_sw_cong_setting_credit_starvation_return_delay.
  starvation_return_delay: 0:0

  # The mean number of packets between two marks.
  # Takes a whole number from 0 to 65535. In OpenSM: cc_sw_cong_setting_marking_rate.
  marking_rate: 0

  # Whether an adapter slows the queue pair whose packets were marked, or their whole SL.
  # Takes one of qp, sl. In OpenSM: cc_ca_cong_setting_port_control.
  throttle_by: qp

  # The SLs for which adapters are given the next four settings.
  # Takes SLs from 0 to 15, or ranges, such as 0-3, 8. In OpenSM: cc_ca_cong_setting_control_map.
  adapter_sls: []

  # How often the index into the table falls by one, in units of 1.024 microseconds.
  # Takes pairs of an SL and a number from 0 to 65535, such as 0:4, 1:8. In OpenSM: cc_ca_cong_setting_ccti_timer.
  ccti_timer: []

  # How much the index rises for each notice of congestion.
  # Takes pairs of an SL and a number from 0 to 255, such as 0:4, 1:8. In OpenSM: cc_ca_cong_setting_ccti_increase.
  ccti_increase: []

  # The index at which an adapter logs an event.
  # Takes pairs of an SL and a number from 0 to 255, such as 0:4, 1:8. In OpenSM: cc_ca_cong_setting_trigger_threshold.
  trigger_threshold: []

  # The lowest index.
  # Takes pairs of an SL and a number from 0 to 255, such as 0:4, 1:8. In OpenSM: cc_ca_cong_setting_ccti_min.
  ccti_min: []

  # The delay between packets at each index.
  # Takes up to 1024 entries, each a shift (0 to 3) and a multiplier (0 to 16383), such as 0:100. In OpenSM: cc_cct.
  table: []

keys:
  # The secret by which subnet managers know each other.
  # Takes 0x and up to 16 hexadecimal digits. Flag: -k. In OpenSM: sm_key.
  sm_key: 0x0000000000000001

  # The secret that makes a query to the subnet administrator trusted.
  # Takes 0x and up to 16 hexadecimal digits. In OpenSM: sa_key.
  sa_key: 0x0000000000000001

  # The secret without which ports refuse to be changed. Zero protects nothing.
  # Takes 0x and up to 16 hexadecimal digits. In OpenSM: m_key.
  # m_key: 0x0000000000000000

  # Without the M_Key, 0 lets anyone read a port and its key, 1 hides the key, and 2 or 3 refuse reads.
  # Takes a whole number from 0 to 3. In OpenSM: m_key_protection_level.
  # m_key_protection: 0

  # How long a port that saw a wrong M_Key stays protected if the subnet manager does not call.
  # Takes a time with its unit, from 1s to 65535s, or off. In OpenSM: m_key_lease_period.
  # m_key_lease: off

  # Whether each port gets a key of its own, made from m_key. The protection is then 1.
  # Takes true or false. In OpenSM: m_key_per_port.
  m_key_per_port: false

  # The key that devices demand for congestion control. ibsmd shows it, and never sets one.
  # Takes 0x and up to 16 hexadecimal digits. Flag: --cc_key. In OpenSM: cc_key.
  cc_key: 0x0000000000000000

health:
  # How often the master reads each port's counters, if the pace below allows.
  # Takes a time with its unit, from 1s to 24h, or off.
  poll_interval: 1min

  # The most ports whose counters are read in a second.
  # Takes a whole number from 1 to 100000.
  ports_per_second: 250

  # Whether to reset an error counter that is nearly full, and would otherwise stop counting.
  # Takes true or false.
  reset_full_counters: true

  # A link that goes down this often within five minutes is flapping.
  # Takes a whole number from 2 to 1000000.
  flap_limit: 5

  # A link with this many symbol or receive errors within five minutes is erroring.
  # Takes a whole number from 1 to 1000000.
  error_limit: 100

  # How long routes keep off such a link after its last fault. Each relapse doubles this.
  # Takes a time with its unit, from 5s to 24h, or off.
  hold_down: 5min

cabling:
  # A topology dump, .topo file or CSV. Whatever differs from it is a problem, except for absent hosts.
  # Takes a path, or none.
  plan: none

metrics:
  # The TCP port on which to serve Prometheus metrics; 0 serves none.
  # Takes a whole number from 0 to 65535. Flag: --metrics-port.
  port: 0

  # The local address to serve them on. Whoever reaches it can read them.
  # Takes an IPv4 or IPv6 address.
  address: 127.0.0.1

  # Whether to add 17 series for each cabled port.
  # Takes true or false.
  per_port: false

api:
  # The TCP port on which to serve the HTTPS API; 0 serves none.
  # Takes a whole number from 0 to 65535.
  port: 0

  # The local address to serve it on.
  # Takes an IPv4 or IPv6 address.
  address: 127.0.0.1

  # The server's certificate, and then its chain, as PEM.
  # Takes a path, or none.
  certificate: none

  # Its key, as PEM with no passphrase.
  # Takes a path, or none.
  private_key: none

  # A file with a line USER:PASSWORD for each client.
  # Takes a path, or none.
  users_file: none

  # A file with a line NAME:TOKEN for each client.
  # Takes a path, or none.
  tokens_file: none

  # The authority, as PEM, whose certificates admit a client.
  # Takes a path, or none.
  client_ca: none

  # Whether /ufmRest/app/smconf gives the M_Key, SM_Key and SA_Key to every client.
  # Takes true or false.
  reveals_keys: false

process:
  # Whether to go into the background once started, unless systemd runs the service.
  # Takes true or false. Flag: -B. In OpenSM: daemon.
  background: false

  # A file that holds the process ID while ibsmd runs, unless systemd runs the service.
  # Takes a path, or none. Flag: -J. In OpenSM: pid_file.
  pid_file: none

log:
  # How much to log.
  # Takes one of error, warning, info, debug. Flag: --log-level.
  level: info

  # The file to append the log to, or stdout. With none, it goes to standard error, or in the background to syslog.
  # Takes a path, or none. Flag: -f. In OpenSM: log_file.
  file: none

  # The size at which that file is rotated. Three older files are kept.
  # Takes a whole number from 1 to 1000000.
  max_megabytes: 100

  # Names for nodes in messages, by node GUID.
  # node_names: {0x0002c90300a1b2c3: spine-1}

  # A node name map, as ibnetdiscover takes, in place of node_names.
  # node_names_file: PATH
