#include "daemon/control/naming.hpp"
#include "daemon/control/queries/slurm_tree.hpp"
#include "daemon/control/running.hpp"
#include "daemon/control/traffic.hpp"
#include "vendor/text/hostlist.hpp"

namespace ibsmd::control {
namespace {

using text::compress_hostlist;

// A host that is rebooting must keep its place in Slurm's file.
sm::Wiring with_absent_nodes(const Snapshot& now) {
  const sm::Wiring present = sm::Wiring::of(now.subnet());
  const sm::Wiring known = now.baseline.decode().wiring;
  sm::WiringBuilder builder;
  for (const sm::Wiring* const wiring : {&present, &known}) {
    builder.add_trunks(*wiring);
    builder.add_host_cables(*wiring);
  }
  return std::move(builder).finish();
}

struct Servers {
  std::map<std::string, std::set<std::uint32_t>> leaves;
  std::set<Guid> nameless;
};

// Slurm knows a server without its domain, unless the list says otherwise.
Servers find_servers(const sm::Wiring& wiring, const Text& hostlist) {
  std::set<std::string> wanted;
  if (hostlist) std::ranges::move(expand_hosts(*hostlist), std::inserter(wanted, wanted.end()));
  Servers servers;
  for (const sm::Wiring::Cable& cable : wiring.cables) {
    const std::size_t side = wiring.node_of(cable.ends[0]).is_switch ? 1 : 0;
    const sm::Wiring::Node& host = wiring.node_of(cable.ends.at(side));
    if (host.is_switch || !wiring.node_of(cable.ends.at(1 - side)).is_switch) continue;
    std::string name(text::server_name(host.name));
    if (!wanted.contains(name)) name = name.substr(0, name.find('.'));
    if (hostlist && !wanted.contains(name)) continue;
    if (is_slurm_name(name) && name != "localhost") {
      servers.leaves[name].insert(cable.ends.at(1 - side).node);
    } else {
      servers.nameless.insert(host.guid);
    }
  }
  std::erase_if(wanted, [&](const std::string& name) { return servers.leaves.contains(name); });
  if (!wanted.empty())
    throw Refusal("the fabric has never had {}; see `ibsmctl nodes --hosts`",
                  text::first_few({wanted.begin(), wanted.end()}));
  if (servers.leaves.empty())
    throw Refusal(
        "no host on a switch has a name that Slurm takes; run rdma-ndd on the hosts, or give log.node_names");
  return servers;
}

std::string tree_text(const SlurmTree& tree, bool is_yaml) {
  std::string lines = is_yaml ? "- topology: fabric\n  cluster_default: true\n  tree:\n    switches:\n" : "";
  for (const SlurmTree::Switch& each : tree.switches) {
    const bool is_leaf = each.children.empty();
    const std::string list = compress_hostlist(is_leaf ? each.servers : each.children);
    lines += is_yaml ? fmt::format("      - switch: \"{}\"\n        {}: \"{}\"\n", each.name,
                                   is_leaf ? "nodes" : "children", list)
                     : fmt::format("SwitchName={} {}={}\n", each.name, is_leaf ? "Nodes" : "Switches", list);
  }
  return lines;
}

// No block may have fewer nodes than the first size.
std::string block_text(const SlurmTree& tree, bool is_yaml) {
  std::string lines;
  std::size_t smallest = std::numeric_limits<std::size_t>::max();
  for (const SlurmTree::Switch& each : tree.switches) {
    if (each.servers.empty()) continue;
    smallest = std::min(smallest, each.servers.size());
    const std::string list = compress_hostlist(each.servers);
    lines += is_yaml ? fmt::format("      - block: \"{}\"\n        nodes: \"{}\"\n", each.name, list)
                     : fmt::format("BlockName={} Nodes={}\n", each.name, list);
  }
  if (!is_yaml) return fmt::format("{}BlockSizes={}\n", lines, smallest);
  return fmt::format(
      "- topology: fabric\n  cluster_default: true\n  block:\n    block_sizes: [{}]\n    blocks:\n{}",
      smallest, lines);
}

json::object export_slurm(const Snapshot& now, const command::ExportSlurm& request,
                          const std::stop_token& /*stop*/) {
  const sm::Wiring wiring = with_absent_nodes(now);
  const Servers servers = find_servers(wiring, request.hosts);
  const SlurmTree tree = SlurmTree::of(wiring, tree_levels(*now.view), servers.leaves);
  std::string file = fmt::format("# Written by `ibsmctl export slurm`, with {}.\n",
                                 text::counted(servers.leaves.size(), "node", "nodes"));
  json::array left_out;
  for (const Guid guid : servers.nameless) {
    file += fmt::format("# Left out: adapter {}, which has no name that Slurm takes.\n", guid);
    left_out.emplace_back(text_of(guid));
  }
  file += request.block ? block_text(tree, request.yaml) : tree_text(tree, request.yaml);
  return {{"text", file}, {"nodes", servers.leaves.size()}, {"left_out", std::move(left_out)}};
}

}  // namespace

Running command::ExportSlurm::run(Controller& controller) const {
  return answer_from_snapshot(controller, *this, export_slurm, Effort::kLight);
}

}  // namespace ibsmd::control
