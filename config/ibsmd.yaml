# Settings for ibsmd. Any that is left out keeps its default, and flags override them all.
# Check this file with `ibsmd --check-config -F FILE`. SIGHUP makes the daemon read it again.

port:
  # The GUID of the local port to manage from. With no choice, the first whose link is up.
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
  # Takes a time with its unit, from 10ms to 10min. In OpenSM: sminfo_polling_timeout.
  poll_interval: 100ms

  # How long a standby waits for a silent master before it takes over.
  # Takes a time with its unit, from 20ms to 1h.
  patience: 3s

smps:
  # How many subnet management packets may be on the wire at once.
  # Takes a whole number from 1 to 1024. Flag: -n. In OpenSM: max_wire_smps.
  window: 64

  # How many of those may go to one device, which drops what it cannot hold.
  # Takes a whole number from 1 to 64.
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
  prefix: 0xfe80000000000000

  # Each host port gets 2^lmc LIDs.
  # Takes a whole number from 0 to 7. Flag: -l. In OpenSM: lmc.
  lmc: 0

  # The service level on which hosts reach the subnet manager.
  # Takes a whole number from 0 to 15. Flag: --sm_sl. In OpenSM: sm_sl.
  sm_sl: 0

  # The longest that a packet takes to cross the subnet, as told to hosts.
  # Takes a time with its unit, from 4.1us to 2.44h. In OpenSM: subnet_timeout.
  subnet_timeout: 1.07s

  # How often to look for changes whose traps were lost.
  # Takes a time with its unit, from 100ms to 24h, or off. Flag: -s. In OpenSM: sweep_interval.
  sweep_interval: 10s

links:
  # The most virtual lanes for data that a link may use.
  # Takes one of 1, 2, 4, 8, 15. In OpenSM: max_op_vls.
  max_lanes: 15

  # How long a packet may stay in a switch.
  # Takes a time with its unit, from 4.1us to 2.15s, or forever. In OpenSM: packet_life_time.
  switch_life_time: 1.07s

  # How long a packet may wait at the head of a queue towards another switch.
  # Takes a time with its unit, from 4.1us to 2.15s, or forever. In OpenSM: head_of_queue_lifetime.
  trunk_head_of_queue_life: 1.07s

  # How long a packet may wait at the head of a queue towards a host or router.
  # Takes a time with its unit, from 4.1us to 2.15s, or forever. In OpenSM: leaf_head_of_queue_lifetime.
  edge_head_of_queue_life: 268ms

  # How many packets in a row may expire before a lane towards another switch is stalled.
  # Takes a whole number from 0 to 7. In OpenSM: vl_stall_count.
  trunk_stall_count: 7

  # How many packets in a row may expire before a lane towards a host or router is stalled.
  # Takes a whole number from 0 to 7. In OpenSM: leaf_vl_stall_count.
  edge_stall_count: 7

  # The count of physical errors past which a port reports a link integrity error.
  # Takes a whole number from 0 to 15. In OpenSM: local_phy_errors_threshold.
  phy_error_threshold: 8

  # The count of buffer overruns past which a port reports them.
  # Takes a whole number from 0 to 15. In OpenSM: overrun_errors_threshold.
  overrun_threshold: 8

routing:
  # The routing engines to try in turn, before auto.
  # Takes a list such as [ftree, updn]. Flag: -R. In OpenSM: routing_engine.
  engines: []

  # The top switches, for updn and ftree.
  # Takes a list of GUIDs. Flag: -a. In OpenSM: root_guid_file.
  roots: []

  # A dump of forwarding tables, for the engine named file.
  # Takes a path, or none. Flag: -U. In OpenSM: lfts_file.
  tables_file: none

  # Whether an engine that is chosen by name may give routes that can deadlock.
  # Takes true or false. Flag: --allow-credit-loops.
  allow_credit_loops: false

qos:
  # Whether to set lane tables, apply the QoS rules, and let routing use more than one lane.
  # Takes true or false. Flag: -Q. In OpenSM: qos.
  enabled: false

keys:
  # The secret by which subnet managers know each other.
  # Takes 0x and up to 16 hexadecimal digits. In OpenSM: sm_key.
  sm_key: 0x0000000000000001

  # The secret that makes a query to the subnet administrator trusted.
  # Takes 0x and up to 16 hexadecimal digits. In OpenSM: sa_key.
  sa_key: 0x0000000000000001

log:
  # How much to log.
  # Takes one of error, warning, info, debug. Flag: --log-level.
  level: info
