#include "tests/simulation/chaos/site.hpp"

namespace ibsmd::chaos {
namespace {

// Each has at least eight hosts.
sim::Topology choose_cabling(sim::Dice& dice) {
  switch (dice.below(7)) {
    case 0:
      return sim::fat_tree2(4);
    case 1:
      return sim::fat_tree3(4, 2);
    case 2:
      return sim::torus(3, 3, 1, 1);
    case 3:
      return sim::leaf_spine(2, 1, 4);
    case 4:
      return sim::dragonfly(3, 1, 1);
    default:
      return sim::random_fabric(8 + dice.below(6), 3, 1, dice.below(1'000'000));
  }
}

sim::Topology choose_topology(sim::Dice& dice) {
  sim::Topology topology = choose_cabling(dice);
  const bool is_mixed = dice.chance(0.5);
  for (sim::NodeId id = 0; is_mixed && id < topology.nodes().size(); ++id) {
    sim::Capabilities& can = topology.node(id).capabilities;
    if (dice.chance(0.2)) can.mtu = wire::Mtu::k2048;
    if (dice.chance(0.2)) can.vls = wire::Vls::k4;
    if (topology.node(id).is_switch()) can.enhanced_port0 = dice.chance(0.5);
    if (topology.node(id).is_switch()) can.wildcard_sl_to_vl = dice.chance(0.5);
  }
  const bool has_guests = dice.chance(0.3);
  for (sim::NodeId id = 0; has_guests && id < topology.nodes().size(); ++id) {
    sim::Capabilities& can = topology.node(id).capabilities;
    can.virtualization = !topology.node(id).is_switch();
    can.arms_virtual_ports = dice.chance(0.5);
  }
  return topology;
}

}  // namespace

bool share_a_partition(const std::vector<config::Partition>& partitions, Guid one, Guid other) {
  return std::ranges::any_of(partitions, [&](const config::Partition& partition) {
    std::vector<config::Membership> held;
    for (const config::PartitionMembers& members : partition.members) {
      const Guid guid = members.ports.guids.at(0);
      if (guid == one || guid == other) held.push_back(members.membership);
    }
    return held.size() == 2 && std::ranges::count(held, config::Membership::kFull) != 0;
  });
}

Site::Site(std::uint64_t seed) : dice(seed), cluster(choose_topology(dice), seed) {
  for (sim::NodeId id = 0; id < fabric.nodes().size(); ++id) {
    if (!fabric.node(id).is_switch()) hosts.push_back(fabric.topology().endport(id));
  }
  seats.resize(1 + dice.below(3));
  for (std::size_t at = 0; at < seats.size(); ++at) {
    seats[at] = {fabric.node(hosts[3 * at].node).name, hosts[3 * at],
                 static_cast<std::uint8_t>(dice.below(3))};
  }
  if (dice.chance(0.5)) tenants = {{.keys = {PKey(0x10), PKey(0x11)}}, {.keys = {PKey(0x20), PKey(0x21)}}};
  for (std::size_t at = 0; at < hosts.size() && !tenants.empty(); ++at) {
    if (at % 3 != 0) tenants[at % 3 - 1].hosts.push_back(hosts[at]);
  }
  choose_config();
  write_every_file();
  for (Seat& seat : seats) revive(seat);
}

void Site::choose_config() {
  config.subnet.lmc = dice.chance(0.2) ? 1 : 0;
  config.subnet.sweep_interval = std::chrono::seconds(2);
  config.smps.window = dice.chance(0.3) ? 4 : 64;
  config.smps.device_window = dice.chance(0.3) ? 1 : 4;
  if (dice.chance(may_change_m_key ? 0.7 : 0.15)) {
    config.keys.m_key = Key(0xC0DE);
    config.keys.m_key_protection = static_cast<std::uint8_t>(dice.below(3));
  }
  if (dice.chance(0.3)) config.keys.sa_key = Key(0x5EC2E7);
  takes_commands = !tenants.empty() && dice.chance(0.5);
  if (takes_commands)
    config.keys = {Key(0x5EC2E6), Key(0x5EC2E7), Key(0xC0DE), static_cast<std::uint8_t>(1 + dice.below(2))};
  config.keys.m_key_per_port = config.keys.m_key != Key() && dice.chance(0.3);
  if (dice.chance(0.3))
    config.congestion = {.enabled = true, .switch_parts = 0x10, .marking_rate = 7, .throttles_by_sl = true};
  if (dice.chance(0.2))
    config.routing.io_ports = {fabric.port(any_of(hosts)).guid, fabric.port(any_of(hosts)).guid};
  if (has_guests) config.subnet.virtual_ports = config::VirtualPorts::kExperimental;
  config.qos.enabled = dice.chance(0.2);
  if (config.qos.enabled || dice.chance(0.25)) choose_engine();
  choose_partitions();
}

void Site::choose_engine() {
  static constexpr std::array kEngines{"auto",   "updn", "ftree", "minhop",    "dfsssp",
                                       "dfsssp", "lash", "nue",   "torus-2qos"};
  config.routing.engines = {any_of(kEngines)};
}

void Site::choose_partitions() {
  if (tenants.empty()) return;
  config.partitions.list.emplace();
  for (const Tenant& tenant : tenants) {
    for (const PKey key : tenant.keys) {
      config::Partition partition{.key = key};
      for (const sim::PortRef host : tenant.hosts) {
        const auto membership = dice.chance(0.7) ? config::Membership::kFull : config::Membership::kLimited;
        if (dice.chance(0.7)) partition.members.push_back({{.guids = {fabric.port(host).guid}}, membership});
      }
      config.partitions.list->push_back(partition);
    }
  }
  for (const sim::PortRef one : hosts) {
    for (const sim::PortRef other : hosts) {
      if (one < other &&
          share_a_partition(*config.partitions.list, fabric.port(one).guid, fabric.port(other).guid))
        ever_allowed.emplace(one, other);
    }
  }
}

void Site::edit_config() {
  const std::array<std::pair<std::string_view, std::function<void()>>, 6> edits{{
      {"the partitions", [this] { choose_partitions(); }},
      {"the engine", [this] { choose_engine(); }},
      {"the LMC", [this] { config.subnet.lmc = static_cast<std::uint8_t>(dice.below(3)); }},
      {"the VLs", [this] { config.links.max_vls = dice.chance(0.5) ? wire::Vls::k2 : wire::Vls::k8; }},
      {"the M_Key, if it may",
       [this] { config.keys.m_key = may_change_m_key ? Key(0xFEED) : config.keys.m_key; }},
      {"a priority", [this] { any_of(seats).priority = static_cast<std::uint8_t>(dice.below(3)); }},
  }};
  const auto& [what, edit] = any_of(edits);
  tell(fmt::format("edit {}", what));
  edit();
  write_every_file();
}

void Site::edit_partitions_of(Seat& seat) {
  choose_partitions();
  seat.file.partitions = config.partitions;
}

void Site::write_every_file() {
  for (Seat& seat : seats) seat.file = config;
}

config::Config Site::config_of(const Seat& seat) const {
  config::Config own = seat.file;
  own.election.priority = seat.priority;
  return own;
}

void Site::revive(Seat& seat) {
  if (seat.manager == nullptr || !seat.manager->is_running()) {
    promises.note_reading(seat, false);
    seat.manager = &cluster.start(config_of(seat), seat.host);
    seat.manager->read_config = [this, &seat] {
      promises.note_reading(seat, true);
      return config_of(seat);
    };
    processes_.emplace_back(seat.host, seat.manager);
  } else if (seat.is_hung) {
    cluster.add(seat.manager->daemon().reactor());
  }
  seat.is_hung = false;
}

void Site::hang(Seat& seat) {
  seat.is_hung = true;
  cluster.remove(seat.manager->daemon().reactor());
}

void Site::tell(std::string_view text) {
  story_ += fmt::format("{:.6f}: {}\n", std::chrono::duration<double>(cluster.now() - began_).count(), text);
}

std::string Site::story() const {
  std::string text = story_;
  for (const auto& [host, manager] : processes_) text += fmt::format("== {}\n{}", host, manager->log());
  return text;
}

}  // namespace ibsmd::chaos
