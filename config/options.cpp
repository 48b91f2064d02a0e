#include "config/options.hpp"

#include <algorithm>

#include "config/congestion_values.hpp"
#include "config/mistake.hpp"
#include "config/text.hpp"
#include "vendor/wire/link_speed.hpp"

namespace ibsmd::config {
namespace {

using namespace std::chrono_literals;

constexpr WireTime kPacketLife{.max = 19, .may_be_forever = true};

std::vector<std::string> speed_words(LinkSpeed first, LinkSpeed last) {
  std::vector<std::string> words;
  for (const wire::LinkSpeedFacts& known : wire::kLinkSpeeds) {
    if (known.speed >= first && known.speed <= last) words.push_back(lower_case(known.name));
  }
  return words;
}

// After a change here, write the example again: ibsmd --state-dir . --print-config > config/ibsmd.yaml
// clang-format off
// NOLINTNEXTLINE(readability-function-size): it is a table
const auto& table() {
  using enum Scope;
  static const std::vector<Option> rows{
    {"port.guid", kLocal, member_or_any(&Config::port, &PortChoice::guid, Hex64{}),
     "The GUID of the local port to manage from. With no choice, the last one managed, or the first with a link.",
     "guid", "-g,--guid"},
    {"port.device", kLocal, member_or_any(&Config::port, &PortChoice::device, Name{"mlx5_0"}),
     "The local device to manage from.", "", "--device"},
    {"port.number", kLocal, member_or_any(&Config::port, &PortChoice::number, Number{0, 254}),
     "The port of that device; 0 on a switch.", "", "--port"},

    {"election.priority", kLocal, member(&Config::election, &Election::priority, Number{0, 15}),
     "Among subnet managers, the highest priority becomes master, then the lowest GUID.",
     "sm_priority", "-p,--priority"},
    {"election.poll_interval", kLocal, member(&Config::election, &Election::poll_interval, Time{10ms, 10min}),
     "How often a standby asks after the master."},
    {"election.patience", kLocal, member(&Config::election, &Election::patience, Time{20ms, 1h}),
     "How long a standby waits for a silent master before it takes over."},
    {"election.allowed_sm_guids", kSubnet, member(&Config::election, &Election::allowed_sm_guids, Guids{}),
     "The port GUIDs of the only subnet managers to heed. With none, any that has the SM_Key.", "allowed_sm_guids"},

    {"smps.window", kLocal, member(&Config::smps, &Smps::window, Number{1, 1024, /*opensm_zero_is_max=*/true}),
     "How many subnet management packets may be on the wire at once.", "max_wire_smps", "-n,--maxsmps"},
    {"smps.device_window", kLocal, member(&Config::smps, &Smps::device_window, Number{1, 64}),
     "How many of those may go to one device, which drops what it cannot hold.", "max_wire_smps_per_device"},
    {"smps.timeout", kLocal, member(&Config::smps, &Smps::timeout, Time{1ms, 1min}),
     "How long to wait for each reply.", "transaction_timeout", "-t,--timeout"},
    {"smps.retries", kLocal, member(&Config::smps, &Smps::retries, Number{0, 100}),
     "How many more times an unanswered packet is sent.", "transaction_retries", "--retries"},

    {"subnet.prefix", kAdopted, member(&Config::subnet, &Subnet::prefix, Hex64{}),
     "The upper half of every port's GID.", "subnet_prefix", "--subnet_prefix"},
    {"subnet.lmc", kAdopted, member(&Config::subnet, &Subnet::lmc, Number{0, 7}),
     "Each host port gets 2^lmc LIDs.", "lmc", "-l,--lmc"},
    {"subnet.sm_sl", kAdopted, member(&Config::subnet, &Subnet::sm_sl, Number{0, 15}),
     "The service level on which hosts reach the subnet manager.", "sm_sl", "--sm_sl"},
    {"subnet.subnet_timeout", kAdopted, member(&Config::subnet, &Subnet::subnet_timeout, WireTime{31}),
     "The longest that a packet takes to cross the subnet, as told to hosts.", "subnet_timeout"},
    {"subnet.sweep_interval", kLocal, member(&Config::subnet, &Subnet::sweep_interval,
                                             Time{.min = 100ms, .max = 24h, .may_be_off = true, .opensm_unit = 1s}),
     "How often to look for changes whose traps were lost.", "sweep_interval", "-s,--sweep"},
    {"subnet.rebalance_after", kSubnet, member(&Config::subnet, &Subnet::rebalance_after,
                                               Time{.min = 1s, .max = 24h, .may_be_off = true}),
     "How long the routes must stand still before they are moved to better balanced ones."},
    {"subnet.reassign_lids", kLocal, member(&Config::subnet, &Subnet::reassign_lids, Boolean{}),
     "Whether to give out LIDs afresh at the start, which disrupts traffic.", "reassign_lids", "-r,--reassign_lids"},
    {"subnet.consolidate_ipv6_snm_req", kSubnet, member(&Config::subnet, &Subnet::consolidate_ipv6_snm_req, Boolean{}),
     "Whether a partition's IPv6 solicited-node groups share one MLID, so that hosts do not use them all up.",
     "consolidate_ipv6_snm_req", "--consolidate_ipv6_snm_req"},
    {"subnet.virtual_ports", kSubnet, member(&Config::subnet, &Subnet::virtual_ports,
                                             OneOf{.names = {"off", "disabled", "experimental"}, .opensm_gives_value = true}),
     "With experimental, the ports of SR-IOV virtual functions are managed. That has not met hardware.", "virt_enabled"},
    {"subnet.prefix_routes", kSubnet, member(&Config::subnet, &Subnet::prefix_routes, PrefixRoutes{}),
     "The router port through which each other subnet is reached. The first entry whose router is there counts."},

    {"links.max_lanes", kAdopted, member(&Config::links, &Links::max_vls,
                                         OneOf{.names = {"1", "2", "4", "8", "15"}, .first = 1, .opensm_gives_value = true}),
     "The most virtual lanes for data that a link may use.", "max_op_vls"},
    {"links.max_mtu", kAdopted, member(&Config::links, &Links::max_mtu,
                                       OneOf{.names = {"256", "512", "1024", "2048", "4096"}, .first = 1}),
     "The largest packets, in bytes, that a link may carry."},
    {"links.switch_life_time", kAdopted, member(&Config::links, &Links::switch_life_time, kPacketLife),
     "How long a packet may stay in a switch.", "packet_life_time"},
    {"links.trunk_head_of_queue_life", kAdopted, member(&Config::links, &Links::trunk_head_of_queue_life, kPacketLife),
     "How long a packet may wait at the head of a queue towards another switch.", "head_of_queue_lifetime"},
    {"links.edge_head_of_queue_life", kAdopted, member(&Config::links, &Links::edge_head_of_queue_life, kPacketLife),
     "How long a packet may wait at the head of a queue towards a host or router.",
     "leaf_head_of_queue_lifetime"},
    {"links.trunk_stall_count", kAdopted, member(&Config::links, &Links::trunk_stall_count, Number{0, 7}),
     "How many packets in a row may expire before a VL towards another switch is stalled.", "vl_stall_count"},
    {"links.edge_stall_count", kAdopted, member(&Config::links, &Links::edge_stall_count, Number{0, 7}),
     "How many packets in a row may expire before a VL towards a host or router is stalled.",
     "leaf_vl_stall_count"},
    {"links.phy_error_threshold", kAdopted, member(&Config::links, &Links::phy_error_threshold, Number{0, 15}),
     "The count of physical errors past which a port reports a link integrity error.",
     "local_phy_errors_threshold"},
    {"links.overrun_threshold", kAdopted, member(&Config::links, &Links::overrun_threshold, Number{0, 15}),
     "The count of buffer overruns past which a port reports them.", "overrun_errors_threshold"},
    {"links.widths", kAdopted, member(&Config::links, &Links::widths, LinkMask{{"1x", "4x", "8x", "12x", "2x"}, 255}),
     "The widths that links may train to.", "force_link_width"},
    {"links.speeds", kAdopted, member(&Config::links, &Links::speeds,
                                      LinkMask{speed_words(LinkSpeed::kSdr, LinkSpeed::kQdr), 15}),
     "The speeds up to QDR that links may train to.", "force_link_speed"},
    {"links.extended_speeds", kAdopted, member(&Config::links, &Links::extended_speeds,
                                               LinkMask{speed_words(LinkSpeed::kFdr, LinkSpeed::kNdr), 31, 30}),
     "The speeds from FDR to NDR that links may train to.", "force_link_speed_ext"},
    {"links.extended_speeds2", kAdopted, member(&Config::links, &Links::extended_speeds2,
                                                LinkMask{speed_words(LinkSpeed::kXdr, LinkSpeed::kXdr), 7}),
     "The speeds from XDR on that links may train to.", "force_link_speed_ext2"},
    {"links.fdr10", kSubnet, member(&Config::links, &Links::fdr10,
                                    OneOf{.names = {"unchanged", "enabled", "disabled"}, .opensm_gives_value = true}),
     "Whether links between NVIDIA's devices may train to FDR10.", "fdr10"},

    {"routing.engines", kSubnet, member(&Config::routing, &Routing::engines, Words{"ftree, updn"}),
     "The routing engines to try in turn, before auto.", "routing_engine", "-R,--routing_engine"},
    {"routing.roots", kSubnet, member(&Config::routing, &Routing::roots, Guids{}),
     "The top switches, for updn and ftree."},
    {"routing.order", kSubnet, member(&Config::routing, &Routing::order, Guids{}),
     "The port GUIDs of the hosts to route first, in this order."},
    {"routing.compute_ports", kSubnet, member(&Config::routing, &Routing::compute_ports, Guids{}),
     "The port GUIDs of the compute hosts, which are routed next."},
    {"routing.io_ports", kSubnet, member(&Config::routing, &Routing::io_ports, Guids{}),
     "The port GUIDs of the storage hosts, which are routed after those."},
    {"routing.tables_file", kSubnet, member(&Config::routing, &Routing::tables_file, Path{}),
     "A dump of forwarding tables, for the engine named file.", "lfts_file", "-U,--lfts_file"},
    {"routing.allow_credit_loops", kSubnet, member(&Config::routing, &Routing::allow_credit_loops, Boolean{}),
     "Whether an engine that is chosen by name may give routes that can deadlock.", "", "--allow-credit-loops"},

    {"partitions.enforcement", kSubnet, member(&Config::partitions, &Partitions::enforcement,
                                               OneOf{{"off", "in", "out", "both"}}),
     "In which directions switches drop packets of partitions that a host is not in.",
     "part_enforce", "-Z,--part_enforce"},
    {"partitions.allow_both_memberships", kSubnet,
     member(&Config::partitions, &Partitions::allow_both_memberships, Boolean{}),
     "Whether a port may hold both the full and the limited key of a partition.",
     "allow_both_pkeys", "-W,--allow_both_pkeys"},
    {"partitions.default_file_is_missing", kLocal,
     member(&Config::partitions, &Partitions::default_file_is_missing, Boolean{}),
     "Whether to refuse a file with no partitions while some are in force, in place of keeping those."},

    {"qos.enabled", kSubnet, member(&Config::qos, &Qos::enabled, Boolean{}),
     "Whether to set VL tables, apply the QoS rules, and let routing use more than one VL.", "qos", "-Q,--qos"},

    {"congestion.enabled", kSubnet, member(&Config::congestion, &Congestion::enabled, Boolean{}),
     "Whether to give switches and adapters their settings for congestion control.", "congestion_control", "--congestion_control"},
    {"congestion.window", kLocal, member(&Config::congestion, &Congestion::window, Number{1, 1024, /*opensm_zero_is_max=*/true}),
     "How many devices are given them at once.", "cc_max_outstanding_mads"},
    {"congestion.switch_parts", kSubnet,
     member(&Config::congestion, &Congestion::switch_parts,
            LinkMask{{"victim_ports", "credit_ports", "threshold", "starvation", "marking_rate"}, 31}),
     "Which of a switch's settings to change. The packet size goes with the threshold.", "cc_sw_cong_setting_control_map"},
    {"congestion.victim_ports", kSubnet, member(&Config::congestion, &Congestion::victim_ports, SwitchPorts{}),
     "The switch ports that mark packets even when the congestion lies further on.", "cc_sw_cong_setting_victim_mask"},
    {"congestion.credit_ports", kSubnet, member(&Config::congestion, &Congestion::credit_ports, SwitchPorts{}),
     "The switch ports that hold back credits.", "cc_sw_cong_setting_credit_mask"},
    {"congestion.threshold", kSubnet, member(&Config::congestion, &Congestion::threshold, Number{0, 15}),
     "How readily a switch marks packets: 0 never, and 15 soonest.", "cc_sw_cong_setting_threshold"},
    {"congestion.packet_size", kSubnet, member(&Config::congestion, &Congestion::packet_size, Number{0, 255}),
     "Packets of fewer credits, of 64 bytes each, are not marked.", "cc_sw_cong_setting_packet_size"},
    {"congestion.starvation_threshold", kSubnet, member(&Config::congestion, &Congestion::starvation_threshold, Number{0, 15}),
     "How readily a switch holds back credits: 0 never, and 15 soonest.", "cc_sw_cong_setting_credit_starvation_threshold"},
    {"congestion.starvation_return_delay", kSubnet, member(&Config::congestion, &Congestion::starvation_return_delay, OneDelay{}),
     "How long it holds them back.", "cc_sw_cong_setting_credit_starvation_return_delay"},
    {"congestion.marking_rate", kSubnet, member(&Config::congestion, &Congestion::marking_rate, Number{0, 65535}),
     "The mean number of packets between two marks.", "cc_sw_cong_setting_marking_rate"},
    {"congestion.throttle_by", kSubnet, member(&Config::congestion, &Congestion::throttles_by_sl,
                                               OneOf{.names = {"qp", "sl"}, .opensm_gives_value = true}),
     "Whether an adapter slows the queue pair whose packets were marked, or their whole SL.", "cc_ca_cong_setting_port_control"},
    {"congestion.adapter_sls", kSubnet, member(&Config::congestion, &Congestion::adapter_sls, ServiceLevels{}),
     "The SLs for which adapters are given the next four settings.", "cc_ca_cong_setting_control_map"},
    {"congestion.ccti_timer", kSubnet, member(&Config::congestion, &Congestion::ccti_timer, NumbersBySl{65535}),
     "How often the index into the table falls by one, in units of 1.024 microseconds.", "cc_ca_cong_setting_ccti_timer"},
    {"congestion.ccti_increase", kSubnet, member(&Config::congestion, &Congestion::ccti_increase, NumbersBySl{255}),
     "How much the index rises for each notice of congestion.", "cc_ca_cong_setting_ccti_increase"},
    {"congestion.trigger_threshold", kSubnet, member(&Config::congestion, &Congestion::trigger_threshold, NumbersBySl{255}),
     "The index at which an adapter logs an event.", "cc_ca_cong_setting_trigger_threshold"},
    {"congestion.ccti_min", kSubnet, member(&Config::congestion, &Congestion::ccti_min, NumbersBySl{255}),
     "The lowest index.", "cc_ca_cong_setting_ccti_min"},
    {"congestion.table", kSubnet, member(&Config::congestion, &Congestion::table, Delays{}),
     "The delay between packets at each index.", "cc_cct"},

    {"keys.sm_key", kSubnet, member(&Config::keys, &Keys::sm_key, Hex64{}),
     "The secret by which subnet managers know each other.", "sm_key", "-k,--smkey"},
    {"keys.sa_key", kSubnet, member(&Config::keys, &Keys::sa_key, Hex64{}),
     "The secret that makes a query to the subnet administrator trusted.", "sa_key"},
    {"keys.m_key", kAdopted, member(&Config::keys, &Keys::m_key, Hex64{}),
     "The secret without which ports refuse to be changed. Zero protects nothing.", "m_key"},
    {"keys.m_key_protection", kAdopted, member(&Config::keys, &Keys::m_key_protection, Number{0, 3}),
     "Without the M_Key, 0 lets anyone read a port and its key, 1 hides the key, and 2 or 3 refuse reads.",
     "m_key_protection_level"},
    {"keys.m_key_lease", kAdopted, member(&Config::keys, &Keys::m_key_lease,
                                          Time{.min = 1s, .max = 65535s, .may_be_off = true, .opensm_unit = 1s}),
     "How long a port that saw a wrong M_Key stays protected if the subnet manager does not call.",
     "m_key_lease_period"},
    {"keys.m_key_per_port", kSubnet, member(&Config::keys, &Keys::m_key_per_port, Boolean{}),
     "Whether each port gets a key of its own, made from m_key. The protection is then 1.", "m_key_per_port"},
    {"keys.cc_key", kSubnet, member(&Config::keys, &Keys::cc_key, Hex64{}),
     "The key that devices demand for congestion control. ibsmd shows it, and never sets one.", "cc_key", "--cc_key"},

    {"health.poll_interval", kLocal, member(&Config::health, &Health::poll_interval,
                                            Time{.min = 1s, .max = 24h, .may_be_off = true}),
     "How often the master reads each port's counters, if the pace below allows."},
    {"health.ports_per_second", kLocal, member(&Config::health, &Health::ports_per_second, Number{1, 100'000}),
     "The most ports whose counters are read in a second."},
    {"health.reset_full_counters", kLocal, member(&Config::health, &Health::reset_full_counters, Boolean{}),
     "Whether to reset an error counter that is nearly full, and would otherwise stop counting."},
    {"health.flap_limit", kLocal, member(&Config::health, &Health::flap_limit, Number{2, 1'000'000}),
     "A link that goes down this often within five minutes is flapping."},
    {"health.error_limit", kLocal, member(&Config::health, &Health::error_limit, Number{1, 1'000'000}),
     "A link with this many symbol or receive errors within five minutes is erroring."},
    {"health.hold_down", kLocal, member(&Config::health, &Health::hold_down, Time{.min = 5s, .max = 24h, .may_be_off = true}),
     "How long routes keep off such a link after its last fault. Each relapse doubles this."},

    {"cabling.plan", kLocal, member(&Config::cabling, &Cabling::plan, Path{}),
     "A topology dump, .topo file or CSV. Whatever differs from it is a problem, except for absent hosts."},

    {"metrics.port", kLocal, member(&Config::metrics, &Metrics::port, Number{0, 65535}),
     "The TCP port on which to serve Prometheus metrics; 0 serves none.", "", "--metrics-port"},
    {"metrics.address", kLocal, member(&Config::metrics, &Metrics::address, IpAddress{}),
     "The local address to serve them on. Whoever reaches it can read them."},
    {"metrics.per_port", kLocal, member(&Config::metrics, &Metrics::per_port, Boolean{}),
     "Whether to add 17 series for each cabled port."},

    {"api.port", kLocal, member(&Config::api, &Api::port, Number{0, 65535}),
     "The TCP port on which to serve the HTTPS API; 0 serves none."},
    {"api.address", kLocal, member(&Config::api, &Api::address, IpAddress{}), "The local address to serve it on."},
    {"api.certificate", kLocal, member(&Config::api, &Api::certificate, Path{}),
     "The server's certificate, and then its chain, as PEM."},
    {"api.private_key", kLocal, member(&Config::api, &Api::private_key, Path{}), "Its key, as PEM with no passphrase."},
    {"api.users_file", kLocal, member(&Config::api, &Api::users_file, Path{}), "A file with a line USER:PASSWORD for each client."},
    {"api.tokens_file", kLocal, member(&Config::api, &Api::tokens_file, Path{}), "A file with a line NAME:TOKEN for each client."},
    {"api.client_ca", kLocal, member(&Config::api, &Api::client_ca, Path{}),
     "The authority, as PEM, whose certificates admit a client."},
    {"api.reveals_keys", kLocal, member(&Config::api, &Api::reveals_keys, Boolean{}),
     "Whether /ufmRest/app/smconf gives the M_Key, SM_Key and SA_Key to every client."},

    {"process.background", kLocal, member(&Config::process, &Process::background, Boolean{}),
     "Whether to go into the background once started, unless systemd runs the service.", "daemon", "-B,--daemon"},
    {"process.pid_file", kLocal, member(&Config::process, &Process::pid_file, Path{}),
     "A file that holds the process ID while ibsmd runs, unless systemd runs the service.", "pid_file", "-J,--pidfile"},

    {"log.level", kLocal, member(&Config::log, &Log::level, OneOf{{"error", "warning", "info", "debug"}}),
     "How much to log.", "", "--log-level"},
    {"log.file", kLocal, member(&Config::log, &Log::file, Path{}),
     "The file to append the log to, or stdout. With none, it goes to standard error, or in the background to syslog.", "log_file", "-f,--log_file"},
    {"log.max_megabytes", kLocal, member(&Config::log, &Log::max_megabytes, Number{1, 1'000'000}),
     "The size at which that file is rotated. Three older files are kept."},
  };
  return rows;
}
// clang-format on

}  // namespace

std::optional<std::string> Option::apply(Config& config, std::string_view text, Spelling spelling) const {
  if (setting.parse(config, text, spelling)) return std::nullopt;
  if (!setting.is_secret) return cannot_be(key, text, setting.expected(spelling));
  return fmt::format("{} cannot be what is given; write {}", key, setting.expected(spelling));
}

std::span<const Option> options() { return table(); }

const Option* find_option(std::string_view key) {
  const auto found = std::ranges::find(table(), key, &Option::key);
  return found == table().end() ? nullptr : &*found;
}

const Option* find_opensm_option(std::string_view name) {
  const auto found = std::ranges::find(table(), name, &Option::opensm_name);
  return found == table().end() ? nullptr : &*found;
}

}  // namespace ibsmd::config
