#include <set>

#include "tests/support/judge.hpp"

namespace ibsmd::support {
namespace {

using sim::PortRef;

// One VL of the link that leaves a port.
struct Channel {
  PortRef out;
  std::uint8_t vl = 0;

  friend auto operator<=>(const Channel&, const Channel&) = default;
};

// Which channels a packet may wait for while it holds another.
class Dependencies {
 public:
  explicit Dependencies(const sim::Nodes& nodes) : nodes_(nodes) {}

  // Call it for one destination after another: routes that have merged are followed only once.
  void add_route(PortRef source, Lid destination, std::optional<Sl> sl) {
    if (destination != destination_) followed_.clear();
    destination_ = destination;
    std::optional<Channel> held;
    for (PortRef entry = nodes_.port(source).peer.value_or(source); nodes_[entry.node].is_switch();) {
      const sim::Node& node = nodes_[entry.node];
      const PortNumber out = node.route(destination);
      if (out == 0 || !node.has_port(out) || !carries_data({entry.node, out})) return;
      const Channel next{{entry.node, out},
                         sl ? node.ports[out].sl_to_vl(entry.port).at(sl->value) : std::uint8_t{0}};
      if (next.vl == sim::kManagementVl) return;
      if (held) add(*held, next, destination);
      if (!followed_.emplace(next, sl).second) return;
      held = next;
      entry = *node.ports[out].peer;
    }
  }

  // A switch copies a packet to each port of its entry but the one it came by. Groups are taken to be on VL
  // 0.
  void add_multicast(sim::NodeId at) {
    const sim::Node& node = nodes_[at];
    std::set<Lid> mlids;
    for (const auto& [modifier, block] : node.multicast_table) {
      const std::size_t first = modifier % wire::MftBlock::modifier(1, 0) * wire::MftBlock::kEntries;
      for (std::size_t entry = 0; entry < wire::MftBlock::kEntries; ++entry) {
        if (block.at(entry) != 0) mlids.insert(kFirstMulticastLid + (first + entry));
      }
    }
    for (const Lid mlid : mlids) {
      for (const PortNumber out : node.multicast_ports(mlid)) {
        if (out == 0 || !carries_data({at, out})) continue;
        const PortRef entry = *node.ports[out].peer;
        if (!nodes_[entry.node].is_switch()) continue;
        for (const PortNumber onward : nodes_[entry.node].multicast_ports(mlid)) {
          if (onward != 0 && onward != entry.port && carries_data({entry.node, onward}))
            add({{at, out}}, {{entry.node, onward}}, mlid);
        }
      }
    }
  }

  // Empty if there is none.
  std::vector<Channel> find_cycle() {
    std::vector<Channel> trail;
    std::set<Channel> on_trail;
    // A depth-first search that uses up each dependency as it follows it.
    for (const auto& [start, unused] : waits_for_) {
      trail = {start};
      on_trail = {start};
      while (!trail.empty()) {
        const auto open = waits_for_.find(trail.back());
        if (open == waits_for_.end() || open->second.empty()) {
          on_trail.erase(trail.back());
          trail.pop_back();
          continue;
        }
        const Channel next = open->second.extract(open->second.begin()).value();
        if (!on_trail.insert(next).second) return {std::ranges::find(trail, next), trail.end()};
        trail.push_back(next);
      }
    }
    return {};
  }

  // One whose packets make this turn.
  Lid cause_of(Channel held, Channel next) const { return causes_.at({held, next}); }

 private:
  void add(Channel held, Channel next, Lid cause) {
    if (waits_for_[held].insert(next).second) causes_[{held, next}] = cause;
  }

  bool carries_data(PortRef out) const {
    const sim::NodePort& port = nodes_.port(out);
    return port.peer && port.is_active() && nodes_.port(*port.peer).is_active();
  }

  const sim::Nodes& nodes_;
  std::map<Channel, std::set<Channel>> waits_for_;
  std::map<std::pair<Channel, Channel>, Lid> causes_;
  Lid destination_;
  std::set<std::pair<Channel, std::optional<Sl>>> followed_;
};

}  // namespace

Verdict Judge::no_credit_loop(const SlChoice& sl, Traffic traffic) const {
  std::vector<PortRef> talkers = endports();
  if (traffic == Traffic::kBetweenHosts)
    std::erase_if(talkers, [](PortRef endport) { return endport.port == 0; });
  std::erase_if(talkers,
                [this](PortRef endport) { return endport.port != 0 && !nodes_.port(endport).is_active(); });
  const std::vector<PortRef> sources = sl ? talkers : one_per_switch(talkers);

  Dependencies dependencies(nodes_);
  for (const PortRef destination : talkers) {
    const sim::NodePort& port = nodes_.port(destination);
    for (Lid lid = port.lid(); port.owns(lid); lid = lid + 1) {
      for (const PortRef source : sources) {
        if (source == destination) continue;
        const std::optional<Sl> level = sl ? sl(source, lid) : std::nullopt;
        if (level || !sl) dependencies.add_route(source, lid, level);
      }
    }
  }
  for (const PortRef endport : endports()) {
    if (endport.port == 0) dependencies.add_multicast(endport.node);
  }
  std::string cycle;
  std::string lids;
  const std::vector<Channel> channels = dependencies.find_cycle();
  for (std::size_t at = 0; at < channels.size(); ++at) {
    cycle += ' ' + nodes_.name_of(channels[at].out) + (sl ? fmt::format("/VL{}", channels[at].vl) : "");
    lids += fmt::format(" {}", dependencies.cause_of(channels[at], channels[(at + 1) % channels.size()]));
  }
  return {cycle.empty() ? "" : "there is a credit loop through" + cycle + ", for LIDs" + lids};
}

}  // namespace ibsmd::support
