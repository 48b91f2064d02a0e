#include <unordered_map>

#include "sm/routing/engines/engine.hpp"

namespace ibsmd::routing {
namespace {

// For each LID of the dump, the LID that its port holds today, or zero. One with no named port stays as it
// is.
std::vector<Lid> current_lids(const Graph& graph, const TableDump& dump) {
  struct Range {
    Lid base;
    std::size_t size = 1;
    std::size_t taken = 0;
  };
  std::unordered_map<Guid, Range> ranges;
  for (const Switch& each : graph.switches) ranges[each.guid] = {each.lid};
  for (const Endpoint& each : graph.endpoints) ranges[each.guid] = {each.lid, std::size_t{1} << each.lmc};

  std::vector<Lid> lids(dump.owners.size());
  std::vector<bool> is_claimed(table_length(graph));
  for (std::size_t lid = 1; lid < lids.size(); ++lid) {
    const auto found = ranges.find(dump.owners[lid]);
    if (found == ranges.end() || found->second.taken == found->second.size) continue;
    lids[lid] = found->second.base + found->second.taken++;
    is_claimed[lids[lid].value] = true;
  }
  for (std::size_t lid = 1; lid < std::min(lids.size(), is_claimed.size()); ++lid) {
    if (!ranges.contains(dump.owners[lid]) && !is_claimed[lid]) lids[lid] = lid_at(lid);
  }
  return lids;
}

}  // namespace

Attempt route_from_file(const Job& job) {
  if (!job.options.file) return Refusal{"it has no file of forwarding tables that could be read"};
  const std::vector<Lid> lids = current_lids(job.graph, *job.options.file);
  LftBuilder lfts(job.graph);
  for (const auto& [guid, ports] : job.options.file->switches) {
    const SwitchIndex at = find_switch(job.graph, guid);
    if (at == kNoSwitch) continue;
    for (std::size_t lid = 1; lid < std::min(ports.size(), lids.size()); ++lid) {
      if (lids[lid] != Lid()) lfts.set(at, lids[lid], ports[lid]);
    }
  }
  std::vector<Loads> loads = count_loads(job.network, lfts, job.stop);
  Strategy for_repairs{ChannelOrder::unrestricted(job.network), Strategy::Paths::kShortest,
                       recognise_tree(job.network)};
  return Plan{std::move(for_repairs), {std::move(lfts), std::move(loads)}, false};
}

}  // namespace ibsmd::routing
