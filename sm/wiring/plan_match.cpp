#include "sm/wiring/plan_match.hpp"

#include <set>

#include "config/text.hpp"
#include "sm/subnet/names.hpp"

namespace ibsmd::sm {
namespace {

using config::lower_case;

// "spine" of "Spine12".
std::string family_of(std::string_view name) {
  std::string family = lower_case(text::server_name(text::short_name(name)));
  std::erase_if(family, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return family;
}

class PlanMatch {
 public:
  PlanMatch(const cabling::Plan& plan, const Subnet& subnet) : subnet_(subnet), names_(subnet) {
    for (const NodeIndex node : subnet.nodes()) {
      is_switch_by_family_[family_of(subnet.name(node))] = subnet[node].is_switch();
      ++namesakes_[subnet.name(node)];
    }
    for (const cabling::Cable& cable : plan) {
      for (const cabling::End& end : cable.ends) {
        Mention& mention = mentions_[lower_case(end.node)];
        mention.ports.insert(end.port);
        if (end.guid) mention.guids.insert(*end.guid);
      }
    }
  }

  void add(const cabling::Cable& cable, std::string_view source) {
    const Wiring::Cable matched{{end_of(cable.ends[0]), end_of(cable.ends[1])}, cable.speed};
    for (std::size_t side = 0; side < 2; ++side) {
      const auto [earlier, is_new] =
          far_ends_.try_emplace(matched.ends.at(side), matched.ends.at(1 - side), cable.line);
      // A plan may list a cable from both of its ends.
      if (!is_new && side == 0 && earlier->second.first == matched.ends[1]) return;
      if (is_new) continue;
      throw cabling::PlanError(fmt::format("{}:{}: {}[{}] has a cable already, in line {}", source,
                                           cable.line, wiring_.node_of(matched.ends.at(side)).name,
                                           matched.ends.at(side).port, earlier->second.second));
    }
    wiring_.cables.push_back(matched);
  }

  Wiring finish() && {
    while (recognise_nameless_switches()) {
    }
    return std::move(wiring_);
  }

 private:
  struct Mention {
    std::set<PortNumber> ports;
    std::set<Guid> guids;
  };

  bool is_part(NodeIndex node, std::string_view part) const {
    const std::string name = lower_case(subnet_.name(node));
    if (subnet_[node].is_switch())
      return (name + '/').find('/' + lower_case(part) + '/') != std::string::npos;
    const std::string_view adapter = text::adapter_name(name);
    return adapter.empty() || adapter == lower_case(part) ||
           (text::adapter_number(part) && text::adapter_number(part) == text::adapter_number(adapter));
  }

  // In a server's row, port 3 is its third adapter, unless it has only one and that has such a port.
  cabling::End with_adapter(cabling::End end, const std::vector<NodeIndex>& nodes) const {
    if (!end.part.empty() || end.guid || !names_.are_one_server(nodes)) return end;
    const bool is_named_whole = lower_case(subnet_.name(nodes.front())) == lower_case(end.node);
    const PortNumber highest = *mentions_.at(lower_case(end.node)).ports.rbegin();
    if (nodes.size() == 1 && (is_named_whole || highest <= subnet_[nodes.front()].port_count())) return end;
    end.part = fmt::format("mlx5_{}", std::exchange(end.port, 1) - 1);
    return end;
  }

  std::optional<NodeIndex> find_node(const cabling::End& end, std::vector<NodeIndex> nodes) const {
    const bool is_lone_switch = nodes.size() == 1 && subnet_[nodes.front()].is_switch();
    if (!end.part.empty() && !is_lone_switch)
      std::erase_if(nodes, [&](NodeIndex node) { return !is_part(node, end.part); });
    // A dump has whole names, of which several nodes may share one.
    if (end.guid)
      std::erase_if(nodes,
                    [&](NodeIndex node) { return lower_case(subnet_.name(node)) != lower_case(end.node); });
    if (nodes.size() == 1 && mentions_.at(lower_case(end.node)).guids.size() <= 1) return nodes.front();
    if (!end.guid) return std::nullopt;
    const auto port = subnet_.find_endport(*end.guid);
    const auto node = subnet_.find_node(*end.guid);
    const auto found = node || !port ? node : subnet_[*port].node;
    // It may have been renamed, unless the plan knows it by its new name.
    const bool is_another = found && lower_case(subnet_.name(*found)) != lower_case(end.node) &&
                            !text::is_makers_name(subnet_.name(*found)) &&
                            mentions_.contains(lower_case(subnet_.name(*found)));
    return is_another ? std::nullopt : found;
  }

  Wiring::End end_of(const cabling::End& written) {
    const std::vector<NodeIndex> candidates = names_.find(written.node);
    const cabling::End end = with_adapter(written, candidates);
    const auto node = find_node(end, candidates);
    const auto next = static_cast<std::uint32_t>(wiring_.nodes.size());
    if (node) {
      const auto [entry, is_new] = matched_.try_emplace(*node, next);
      if (is_new)
        wiring_.nodes.push_back({subnet_[*node].guid(), subnet_[*node].is_switch(), subnet_.name(*node)});
      return {entry->second, end.port};
    }
    const auto family = is_switch_by_family_.find(family_of(end.node));
    const bool is_switch = end.is_switch.value_or(family == is_switch_by_family_.end() || family->second);
    const std::string name = end.part.empty() || is_switch ? end.node : end.node + ' ' + end.part;
    const auto [entry, is_new] = unmatched_.try_emplace({lower_case(name), end.guid.value_or(Guid())}, next);
    const bool is_guid_free = end.guid && !subnet_.find_node(*end.guid);
    if (is_new) wiring_.nodes.push_back({is_guid_free ? *end.guid : Guid(), is_switch, name});
    return {entry->second, end.port};
  }

  // An unmanaged switch has only its maker's name. It is the one that most of its planned neighbours lead to.
  bool recognise_nameless_switches() {
    std::map<std::uint32_t, std::vector<NodeIndex>> votes;
    for (const auto& [end, far] : far_ends_) {
      const auto port = subnet_.find_port(wiring_.place(far.first));
      if (subnet_.find_node(wiring_.node_of(end).guid) || !port || !subnet_[*port].linked()) continue;
      votes[end.node].push_back(subnet_[subnet_[*port].peer].node);
    }
    bool has_found = false;
    for (auto& [index, nodes] : votes) {
      std::ranges::sort(nodes);
      const NodeIndex node = nodes[nodes.size() / 2];
      const std::string name = subnet_.name(node);
      const bool is_nameless = text::is_makers_name(name) || namesakes_.at(name) > 1;
      if (2 * std::ranges::count(nodes, node) <= std::ssize(nodes) || !subnet_[node].is_switch() ||
          !is_nameless || !matched_.try_emplace(node, index).second)
        continue;
      wiring_.nodes[index] = {subnet_[node].guid(), true, wiring_.nodes[index].name};
      has_found = true;
    }
    return has_found;
  }

  const Subnet& subnet_;
  Names names_;
  std::map<std::string, bool> is_switch_by_family_;
  boost::unordered_flat_map<std::string, std::size_t> namesakes_;
  boost::unordered_flat_map<std::string, Mention> mentions_;  // by the plan's name, in lower case
  Wiring wiring_;
  std::map<NodeIndex, std::uint32_t> matched_;
  std::map<std::pair<std::string, Guid>, std::uint32_t> unmatched_;
  std::map<Wiring::End, std::pair<Wiring::End, std::size_t>> far_ends_;  // with the line that says so
};

}  // namespace

Wiring match_plan(const cabling::Plan& plan, std::string_view source, const Subnet& subnet) {
  PlanMatch match(plan, subnet);
  for (const cabling::Cable& cable : plan) match.add(cable, source);
  return std::move(match).finish();
}

}  // namespace ibsmd::sm
