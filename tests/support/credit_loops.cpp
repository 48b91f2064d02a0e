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
      if (out == 0 || !node.has_port(out) || !node.ports[out].info.link_is_up()) return;
      const Channel next{{entry.node, out},
                         sl ? node.ports[out].sl_to_vl(entry.port).at(sl->value) : std::uint8_t{0}};
      if (next.vl == sim::kManagementVl) return;
      if (held) waits_for_[*held].insert(next);
      if (!followed_.emplace(next, sl).second) return;
      held = next;
      entry = *node.ports[out].peer;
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

 private:
  const sim::Nodes& nodes_;
  std::map<Channel, std::set<Channel>> waits_for_;
  Lid destination_;
  std::set<std::pair<Channel, std::optional<Sl>>> followed_;
};

}  // namespace

Verdict Judge::no_credit_loop(const SlChoice& sl, Traffic traffic) const {
  std::vector<PortRef> talkers = endports();
  if (traffic == Traffic::kBetweenHosts)
    std::erase_if(talkers, [](PortRef endport) { return endport.port == 0; });
  const std::vector<PortRef> sources = sl ? talkers : one_per_switch(talkers);

  Dependencies dependencies(nodes_);
  for (const PortRef destination : talkers) {
    const sim::NodePort& port = nodes_.port(destination);
    for (Lid lid = port.lid(); port.owns(lid); lid = lid + 1) {
      for (const PortRef source : sources) {
        if (source != destination)
          dependencies.add_route(source, lid, sl ? std::optional(sl(source, lid)) : std::nullopt);
      }
    }
  }
  std::string cycle;
  for (const Channel channel : dependencies.find_cycle()) {
    cycle += ' ' + nodes_.name_of(channel.out) + (sl ? fmt::format("/VL{}", channel.vl) : "");
  }
  return {cycle.empty() ? "" : "there is a credit loop through" + cycle};
}

}  // namespace ibsmd::support
