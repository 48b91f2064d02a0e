#include "sm/subnet/names.hpp"

#include <set>

#include "vendor/text/hostlist.hpp"

namespace ibsmd::sm {

Names::Names(const Subnet& subnet) : subnet_(subnet) {
  for (const NodeIndex node : subnet.nodes())
    index_.add(node.value, subnet.name(node), subnet[node].description.printable(), subnet[node].is_switch());
}

std::vector<NodeIndex> Names::find(std::string_view text) const {
  std::vector<NodeIndex> nodes;
  for (const std::size_t node : index_.find(text)) nodes.emplace_back(static_cast<std::uint32_t>(node));
  std::ranges::stable_sort(nodes, text::reads_before, [this](NodeIndex node) { return subnet_.name(node); });
  return nodes;
}

bool Names::are_one_server(const std::vector<NodeIndex>& nodes) const {
  std::set<std::string> servers;
  std::set<std::string> adapters;
  for (const NodeIndex node : nodes) {
    const std::string name = subnet_.name(node);
    if (subnet_[node].is_switch() || text::server_name(name).empty()) return false;
    servers.emplace(text::server_name(name));
    adapters.insert(name);
  }
  return servers.size() == 1 && adapters.size() == nodes.size();
}

}  // namespace ibsmd::sm
