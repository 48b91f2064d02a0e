#include "sm/wiring/comparison.hpp"

#include <set>

#include "vendor/text/node_names.hpp"
#include "vendor/text/phrases.hpp"

namespace ibsmd::sm {
namespace {

using Kind = Difference::Kind;
using text::counted;

constexpr std::uint32_t kUnplanned = std::numeric_limits<std::uint32_t>::max();

// The GUID too, where the name would not lead a technician to the box.
std::string box_label(std::string_view name, Guid guid) {
  if (guid == Guid() || !text::is_makers_name(name)) return std::string(text::short_name(name));
  return name.starts_with("0x") ? std::string(name) : fmt::format("{} {}", name, guid);
}

class Comparison {
 public:
  Comparison(const Wiring& expected, const Subnet& subnet)
      : expected_(expected),
        subnet_(subnet),
        planned_(subnet.port_slots(), kUnplanned),
        is_explained_(subnet.port_slots()),
        is_expected_(subnet.node_slots()),
        is_told_(expected.cables.size()) {
    for (const Wiring::Node& node : expected.nodes) {
      if (const auto found = subnet.find_node(node.guid)) is_expected_[found->value] = true;
    }
    for (std::uint32_t cable = 0; cable < expected.cables.size(); ++cable) {
      for (const Wiring::End end : expected.cables[cable].ends) {
        if (const auto port = port_of(end)) planned_[port->value] = cable;
      }
    }
  }

  std::vector<Difference> run() && {
    for (const auto look : {&Comparison::look_at_speed, &Comparison::look_for_absence,
                            &Comparison::look_for_swap, &Comparison::look_for_move}) {
      for (std::uint32_t cable = 0; cable < expected_.cables.size(); ++cable) {
        if (!is_told_[cable]) is_told_[cable] = (this->*look)(cable);
      }
    }
    for (const auto& [node, cables] : absences_) tell_absence(node, cables);
    tell_extras();
    std::ranges::stable_sort(found_, {}, &Difference::kind);
    return std::move(found_);
  }

 private:
  std::optional<PortIndex> port_of(Wiring::End end) const { return subnet_.find_port(expected_.place(end)); }
  PortIndex peer_of(Wiring::End end) const { return port_of(end) ? subnet_[*port_of(end)].peer : kNoPort; }
  std::string label(NodeIndex node) const { return box_label(subnet_.name(node), subnet_[node].guid()); }
  std::string label(PortIndex port) const {
    return fmt::format("{}[{}]", label(subnet_[port].node), subnet_[port].number);
  }
  std::string label(Wiring::End end) const {
    return fmt::format("{}[{}]", box_label(expected_.node_of(end).name, expected_.node_of(end).guid),
                       end.port);
  }
  std::vector<Place> places_of(std::uint32_t cable) const {
    return {expected_.place(expected_.cables[cable].ends[0]),
            expected_.place(expected_.cables[cable].ends[1])};
  }
  void explain(PortIndex end) { is_explained_[end.value] = is_explained_[subnet_[end].peer.value] = true; }

  // Each says whether it has accounted for the cable.
  bool look_at_speed(std::uint32_t cable) {
    const auto& [ends, speed] = expected_.cables[cable];
    if (!expected_.is_laid(expected_.cables[cable], subnet_)) return false;
    const PortIndex port = *port_of(ends[0]);
    explain(port);
    const bool is_narrow = wire::active_width(subnet_[port].info) < speed.width;
    if (subnet_[port].rate >= speed.rate && !is_narrow) return true;
    found_.push_back({Kind::kSlow,
                      fmt::format("{} - {} runs at {} ({:g} Gb/s), and should run at {}", label(ends[0]),
                                  label(ends[1]), subnet_.speed_text(port), subnet_[port].rate.value / 1e3,
                                  speed.rate == Rate() ? fmt::format("{}x", speed.width)
                                                       : fmt::format("{:g} Gb/s", speed.rate.value / 1e3)),
                      "check the cable's rating and reseat both ends; if it stays so, replace the cable",
                      places_of(cable),
                      {cable}});
    return true;
  }

  // A host behind a missing switch is no fault of its own.
  bool look_for_absence(std::uint32_t cable) {
    std::optional<std::uint32_t> absent;
    for (const Wiring::End end : expected_.cables[cable].ends) {
      if (subnet_.find_node(expected_.node_of(end).guid)) continue;
      if (!absent || (!expected_.nodes[*absent].is_switch && expected_.node_of(end).is_switch))
        absent = end.node;
      if (expected_.node_of(end).is_switch) absences_.try_emplace(end.node);
    }
    if (absent) absences_[*absent].push_back(cable);
    return absent.has_value();
  }

  bool look_for_swap(std::uint32_t cable) {
    const auto& ends = expected_.cables[cable].ends;
    const std::array wrong{peer_of(ends[0]), peer_of(ends[1])};
    if (wrong[0] == kNoPort || wrong[1] == kNoPort) return false;
    const std::uint32_t other = planned_[wrong[0].value];
    if (other == kUnplanned || other != planned_[wrong[1].value]) return false;
    // Either pair of plugs would do. Those in one switch are easier, and a host's are not to be touched.
    const auto ease = [&](std::size_t side) {
      const NodeIndex node = subnet_[wrong.at(1 - side)].node;
      return std::pair(subnet_[node].guid() == expected_.node_of(ends.at(side)).guid,
                       subnet_[node].is_switch());
    };
    const std::size_t side = ease(1) > ease(0) ? 1 : 0;
    const std::string here = label(ends.at(side));
    const std::string there = label(wrong.at(1 - side));
    Difference swap{Kind::kSwapped,
                    fmt::format("the cables in {} and {} are swapped: they lead to {} and {}", here, there,
                                label(wrong.at(side)), label(ends.at(1 - side))),
                    fmt::format("swap the plugs in {} and {}", here, there),
                    places_of(cable),
                    {cable, other}};
    for (const PortIndex port : wrong) {
      swap.ends.push_back(subnet_.place(port));
      explain(port);
    }
    found_.push_back(std::move(swap));
    is_told_[other] = true;
    return true;
  }

  bool look_for_move(std::uint32_t cable) {
    const auto& ends = expected_.cables[cable].ends;
    const auto likelihood = [&](std::size_t side) {
      const PortIndex wrong = peer_of(ends.at(side));
      if (wrong == kNoPort || is_explained_[wrong.value]) return 0;
      return subnet_.node_of(wrong).guid() == expected_.node_of(ends.at(1 - side)).guid ? 2 : 1;
    };
    const std::size_t side = likelihood(1) > likelihood(0) ? 1 : 0;
    if (likelihood(side) == 0) {
      found_.push_back({Kind::kLinkMissing,
                        fmt::format("the cable {} - {} is missing", label(ends[0]), label(ends[1])),
                        "reseat both ends; if it stays down, replace the cable",
                        places_of(cable),
                        {cable}});
      return true;
    }
    const PortIndex wrong = peer_of(ends.at(side));
    explain(wrong);
    found_.push_back({Kind::kMoved,
                      fmt::format("{} leads to {}, and should lead to {}", label(ends.at(side)), label(wrong),
                                  label(ends.at(1 - side))),
                      fmt::format("move the plug from {} to {}", label(wrong), label(ends.at(1 - side))),
                      places_of(cable),
                      {cable}});
    return true;
  }

  void tell_absence(std::uint32_t index, const std::vector<std::uint32_t>& cables) {
    const Wiring::Node& node = expected_.nodes[index];
    Difference absence{node.is_switch ? Kind::kSwitchMissing : Kind::kHostMissing,
                       "",
                       "check its power and its cables",
                       {},
                       cables};
    if (node.guid != Guid()) absence.ends.push_back({node.guid, 0});
    std::vector<std::string> neighbours;
    std::set<std::string> successors;
    for (const std::uint32_t cable : cables) {
      const auto& ends = expected_.cables[cable].ends;
      const Wiring::End far = ends.at(ends[0].node == index ? 1 : 0);
      if (!port_of(far)) continue;
      absence.ends.push_back(expected_.place(far));
      neighbours.push_back(label(far));
      if (const PortIndex peer = peer_of(far); peer != kNoPort && !is_expected_[subnet_[peer].node.value]) {
        successors.insert(label(subnet_[peer].node));
        explain(peer);
      }
    }
    absence.text =
        fmt::format("{} {} is missing", node.is_switch ? "switch" : "host", box_label(node.name, node.guid));
    if (!neighbours.empty()) absence.text += " from " + text::first_few(neighbours);
    if (!successors.empty()) {
      absence.text +=
          fmt::format(", and {} is in its place", text::first_few({successors.begin(), successors.end()}));
      absence.remedy = "check whether it has been replaced or renamed";
    }
    found_.push_back(std::move(absence));
  }

  void tell_extras() {
    const bool has_hosts = !std::ranges::all_of(expected_.nodes, &Wiring::Node::is_switch);
    std::map<NodeIndex, std::vector<PortIndex>> strangers;
    for (PortIndex port; port.value < subnet_.port_slots(); ++port.value) {
      const PortIndex peer = subnet_[port].peer;
      if (peer == kNoPort || peer < port || is_explained_[port.value]) continue;
      if (subnet_.node_of(port).is_aggregation_node() || subnet_.node_of(peer).is_aggregation_node())
        continue;
      if (!has_hosts && !subnet_.is_trunk(port)) continue;
      if (!is_expected_[subnet_[port].node.value]) {
        strangers[subnet_[port].node].push_back(peer);
      } else if (!is_expected_[subnet_[peer].node.value]) {
        strangers[subnet_[peer].node].push_back(port);
      } else {
        found_.push_back({Kind::kExtra,
                          fmt::format("the cable {} - {} is not in the plan", label(port), label(peer)),
                          "remove it, or add it to the plan",
                          {subnet_.place(port), subnet_.place(peer)}});
      }
    }
    for (const auto& [node, ports] : strangers) {
      std::vector<std::string> neighbours;
      for (const PortIndex port : ports) neighbours.push_back(label(port));
      found_.push_back({Kind::kExtra,
                        fmt::format("{} {} is not in the plan, and has {} to {}",
                                    subnet_[node].is_switch() ? "switch" : "host", label(node),
                                    counted(ports.size(), "cable", "cables"), text::first_few(neighbours)),
                        "remove it, or add it to the plan under that name",
                        {{subnet_[node].guid(), 0}}});
    }
  }

  const Wiring& expected_;
  const Subnet& subnet_;
  std::vector<std::uint32_t> planned_;                            // by port: the cable that should be there
  std::vector<bool> is_explained_;                                // by port: the cable that is there
  std::vector<bool> is_expected_;                                 // by node
  std::vector<bool> is_told_;                                     // by expected cable
  std::map<std::uint32_t, std::vector<std::uint32_t>> absences_;  // the cables of each absent node
  std::vector<Difference> found_;
};

}  // namespace

std::vector<Difference> compare(const Wiring& expected, const Subnet& subnet) {
  return Comparison(expected, subnet).run();
}

}  // namespace ibsmd::sm
