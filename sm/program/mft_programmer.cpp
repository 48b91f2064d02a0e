#include "sm/program/mft_programmer.hpp"

#include <bitset>

#include "sm/program/checked_set.hpp"
#include "sm/program/switch_info.hpp"

namespace ibsmd::sm {
namespace {

using vendor::Task;
using wire::MftBlock;
using wire::SwitchInfo;

std::size_t positions_of(const Node& node) { return node.port_count() / MftBlock::kPortsPerPosition + 1; }

constexpr std::uint32_t kModifiersPerPosition = MftBlock::modifier(1, 0);

std::size_t block_in(std::uint32_t modifier) { return modifier % kModifiersPerPosition; }

std::size_t position_in(std::uint32_t modifier) { return modifier / kModifiersPerPosition; }

constexpr std::size_t kPositionsPerWord = 64 / MftBlock::kPortsPerPosition;

std::uint16_t mask_at(const routing::PortSet& ports, std::size_t position) {
  return static_cast<std::uint16_t>(ports[position / kPositionsPerWord] >>
                                    position % kPositionsPerWord * MftBlock::kPortsPerPosition);
}

void add_ports(routing::PortSet& ports, std::size_t position, std::uint64_t mask) {
  ports[position / kPositionsPerWord] |= mask << position % kPositionsPerWord * MftBlock::kPortsPerPosition;
}

Lid mlid_at(std::uint32_t modifier, std::size_t entry) {
  return kFirstMulticastLid + (block_in(modifier) * MftBlock::kEntries + entry);
}

// A switch need not keep the bits of ports that it lacks or of a base port 0, or entries beyond its table.
bool replicates_alike(const Node& node, std::uint32_t modifier, const MftBlock& one, const MftBlock& other) {
  const std::size_t first = position_in(modifier) * MftBlock::kPortsPerPosition;
  unsigned ports = (1U << std::min(MftBlock::kPortsPerPosition, node.port_count() + 1 - first)) - 1;
  if (first == 0 && !node.switch_info[SwitchInfo::kEnhancedPort0]) ports &= ~1U;
  for (std::size_t at = 0; at < MftBlock::kEntries; ++at) {
    if (block_in(modifier) * MftBlock::kEntries + at >= node.switch_info[SwitchInfo::kMulticastCap]) break;
    if (((one.at(at) ^ other.at(at)) & ports) != 0) return false;
  }
  return true;
}

// The bits of a block's entries that stand for cables to other switches.
std::uint16_t trunks_in(const Subnet& subnet, NodeIndex node, std::uint32_t modifier) {
  const std::size_t first = position_in(modifier) * MftBlock::kPortsPerPosition;
  std::bitset<MftBlock::kPortsPerPosition> trunks;
  for (std::size_t bit = 0; bit < trunks.size() && first + bit <= subnet[node].port_count(); ++bit) {
    const PortIndex port = subnet.port_at(node, first + bit);
    trunks[bit] = subnet[port].linked() && !subnet.is_edge_port(port);
  }
  return static_cast<std::uint16_t>(trunks.to_ulong());
}

std::size_t blocks_up_to(Lid top) {
  return is_multicast(top) ? (top.value - kFirstMulticastLid.value) / MftBlock::kEntries + 1 : 0;
}

std::size_t blocks_of(const Node& node) {
  return blocks_up_to(
      lid_at(std::min(0xFFFE, kLastUnicastLid.value + node.switch_info[SwitchInfo::kMulticastCap])));
}

std::vector<std::uint32_t> modifiers_of(const Node& node, std::size_t first_block, std::size_t end_block) {
  std::vector<std::uint32_t> modifiers;
  for (std::size_t block = first_block; block < end_block; ++block) {
    for (std::size_t position = 0; position < positions_of(node); ++position)
      modifiers.push_back(MftBlock::modifier(position, block));
  }
  return modifiers;
}

}  // namespace

void MftProgrammer::routes_changed(std::shared_ptr<const routing::Routes> routes) {
  std::erase_if(tables_, [this](const auto& entry) { return !subnet_.find_node(entry.first); });
  if (!planner_.has_routes()) {
    TreePlanner::Trees found;
    for (const NodeIndex node : subnet_.switches()) {
      for (const auto& [mlid, ports] : held_entries(subnet_[node].guid()))
        found[mlid][subnet_[node].guid()] = ports;
    }
    planner_.start_from(std::move(found));
  }
  planner_.routes_changed(std::move(routes));
}

MftEntries MftProgrammer::held_entries(Guid switch_guid) const {
  MftEntries entries;
  const auto table = tables_.find(switch_guid);
  if (table == tables_.end()) return entries;
  for (const auto& [modifier, block] : table->second.acknowledged) {
    for (std::size_t at = 0; at < MftBlock::kEntries; ++at) {
      if (block.at(at) != 0) add_ports(entries[mlid_at(modifier, at)], position_in(modifier), block.at(at));
    }
  }
  return entries;
}

Task<std::vector<MftEntries>> MftProgrammer::entries_of(const std::vector<NodeIndex>& switches) {
  std::vector<NodeIndex> unread = switches;
  std::erase_if(unread, [this](NodeIndex node) { return read_.contains(node) || has_failed(node); });
  const auto read_one = [this](NodeIndex node) { return read_table(node); };
  co_await context_.across_devices(std::move(unread), read_one);

  constexpr std::size_t kEntriesPerSlice = 50'000;
  std::vector<MftEntries> entries;
  std::size_t work = 0;
  for (const NodeIndex node : switches) {
    work += entries.emplace_back(held_entries(subnet_[node].guid())).size();
    if (work < kEntriesPerSlice) continue;
    work = 0;
    co_await vendor::Delay(context_.reactor);
  }
  co_return entries;
}

Task<> MftProgrammer::cut(const std::vector<NodeIndex>& switches, const std::vector<MftEntries>& kept) {
  const auto cut_one = [&](std::size_t at) { return keep_only(switches[at], kept[at]); };
  co_await vendor::for_each_index(context_.reactor, kept.size(), context_.smps.limits().window, cut_one);
}

Task<> MftProgrammer::keep_only(NodeIndex node, MftEntries entries) {
  const std::map<Modifier, MftBlock> blocks = table_of(node).acknowledged;
  for (const auto& [modifier, held] : blocks) {
    MftBlock block;
    for (std::size_t at = 0; at < MftBlock::kEntries; ++at)
      block.put(at, mask_at(entries[mlid_at(modifier, at)], position_in(modifier)));
    if (block == held || has_failed(node)) continue;
    table_of(node).dirty.insert(modifier);
    co_await send_block(node, modifier, block);
  }
}

Task<> MftProgrammer::program() {
  co_await planner_.plan();
  const TreePlanner::Trees& trees = planner_.trees();
  highest_mlid_ = std::max(groups_.highest_mlid(), trees.empty() ? Lid() : trees.rbegin()->first);
  const std::vector<NodeIndex> switches = subnet_.switches();
  const auto take_out_of = [this](NodeIndex node) { return take_out(node); };
  co_await context_.across_devices(switches, take_out_of);
  co_await raise_tops(switches);
  frozen_.clear();
  for (const NodeIndex node : switches) {
    if (has_failed(node)) freeze_groups_of(node);
  }
  const auto put_into = [this](NodeIndex node) { return put_in(node); };
  co_await context_.across_devices(switches, put_into);
}

void MftProgrammer::want(Guid switch_guid, Lid mlid, const routing::PortSet& ports) {
  const auto present = subnet_.find_node(switch_guid);
  if (!present) return;
  const Node& node = subnet_[*present];
  const std::size_t index = mlid.value - kFirstMulticastLid.value;
  if (index >= node.switch_info[SwitchInfo::kMulticastCap]) return;
  SwitchTable& table = tables_[switch_guid];
  for (std::size_t position = 0; position < positions_of(node); ++position) {
    const Modifier modifier = MftBlock::modifier(position, index / MftBlock::kEntries);
    table.wanted[modifier].put(index % MftBlock::kEntries, mask_at(ports, position));
    table.dirty.insert(modifier);
  }
}

Task<> MftProgrammer::take_out(NodeIndex node) {
  if (has_failed(node)) co_return;
  if (!read_.contains(node)) co_await read_table(node);
  SwitchTable& table = table_of(node);
  table.known_blocks = std::min(table.known_blocks, blocks_below_top(node));
  if (!table.dirty.empty()) co_await write_blocks(node, true);
}

// A switch may refuse or ignore blocks above its top, so the top rises before any port is put in.
Task<> MftProgrammer::raise_tops(std::vector<NodeIndex> switches) {
  std::erase_if(switches, [this](NodeIndex node) {
    if (!has_top(node) || has_failed(node)) return true;
    const Lid top = subnet_[node].switch_info[SwitchInfo::kMulticastTop];
    return table_of(node).known_blocks >= blocks_up_to(wanted_top(node)) &&
           (top == Lid() || top >= wanted_top(node));
  });
  const auto raise_one = [this](NodeIndex node) { return raise_top(node); };
  for (const std::vector<NodeIndex>& wave : waves_for_raising_tops(subnet_, std::move(switches)))
    co_await context_.across_devices(wave, raise_one);
}

// What an earlier SM left above the old top comes into force, and is cleared at once.
Task<> MftProgrammer::raise_top(NodeIndex node) {
  co_await write_top(node);
  const std::size_t blocks = blocks_up_to(wanted_top(node));
  const std::vector<Modifier> uncovered = modifiers_of(subnet_[node], table_of(node).known_blocks, blocks);
  const auto clear_one = [&](std::size_t at) { return clear_block(node, uncovered[at]); };
  co_await context_.within_device(uncovered.size(), clear_one);
  if (!has_failed(node)) table_of(node).known_blocks = blocks;
}

Task<> MftProgrammer::clear_block(NodeIndex node, Modifier modifier) {
  if (has_failed(node)) co_return;
  if (table_of(node).wanted.contains(modifier)) table_of(node).dirty.insert(modifier);
  co_await send_block(node, modifier, MftBlock());
}

// A branch that could not be cut would join the new tree into a loop, if that tree leads to the switch.
void MftProgrammer::freeze_groups_of(NodeIndex node) {
  SwitchTable& table = table_of(node);
  for (const auto& [modifier, held] : table.acknowledged) {
    const std::uint16_t trunks = trunks_in(subnet_, node, modifier);
    for (std::size_t at = 0; at < MftBlock::kEntries; ++at) {
      if ((held.at(at) & ~table.wanted[modifier].at(at) & trunks) == 0) continue;
      const Lid mlid = mlid_at(modifier, at);
      const auto tree = planner_.trees().find(mlid);
      if (tree != planner_.trees().end() && tree->second.contains(subnet_[node].guid())) frozen_.insert(mlid);
    }
  }
}

Task<> MftProgrammer::put_in(NodeIndex node) {
  if (!table_of(node).dirty.empty()) co_await write_blocks(node, false);
  if (has_top(node)) co_await write_top(node);
}

// An earlier SM's entries survive it, and would join our trees into loops.
Task<> MftProgrammer::read_table(NodeIndex node) {
  SwitchTable& table = table_of(node);
  auto last_known = std::exchange(table.acknowledged, {});
  read_.insert(node);
  for (const auto& [modifier, block] : table.wanted) table.dirty.insert(modifier);
  // Reading a whole table is too slow for a cold start. With a top, the few blocks below it are cleared.
  const bool has_cold_top = subnet_[node].switch_info[SwitchInfo::kMulticastTop] == Lid();
  const bool is_cold = subnet_[node].came_blank && (has_cold_top || !has_top(node));
  table.known_blocks = is_cold && has_top(node) ? 0 : blocks_below_top(node);
  table.is_presumed_blank = is_cold && !has_top(node);
  if (is_cold) co_return;

  const std::vector<Modifier> modifiers = modifiers_in_force(node);
  const auto read_one = [&](std::size_t at) { return read_block(node, modifiers[at]); };
  co_await context_.within_device(modifiers.size(), read_one);
  if (has_failed(node)) table.acknowledged.merge(last_known);
}

std::size_t MftProgrammer::blocks_below_top(NodeIndex node) const {
  const Lid top = subnet_[node].switch_info[SwitchInfo::kMulticastTop];
  // A top of zero turns the limit off.
  const bool is_limited = has_top(node) && top != Lid();
  return std::min(blocks_of(subnet_[node]), is_limited ? blocks_up_to(top) : SIZE_MAX);
}

std::vector<MftProgrammer::Modifier> MftProgrammer::modifiers_in_force(NodeIndex node) const {
  return modifiers_of(subnet_[node], 0, blocks_below_top(node));
}

std::vector<ExpectedTable> MftProgrammer::expected_at(NodeIndex node) const {
  const auto table = tables_.find(subnet_[node].guid());
  if (table == tables_.end() || !read_.contains(node)) return {};
  const std::vector<Modifier> modifiers = modifiers_in_force(node);
  const auto is_sound = [this, node, modifiers, held = table->second.acknowledged](
                            std::size_t at, const wire::SmpData& reply) {
    const auto block = held.find(modifiers[at]);
    return replicates_alike(subnet_[node], modifiers[at], MftBlock::from(reply.bytes),
                            block == held.end() ? MftBlock() : block->second);
  };
  return {{"its multicast table", subnet_[node].first_port, MftBlock::kAttribute, modifiers.size(),
           [modifiers](std::size_t at) { return modifiers[at]; }, is_sound}};
}

Task<> MftProgrammer::read_block(NodeIndex node, Modifier modifier) {
  if (has_failed(node)) co_return;
  const auto reply = co_await context_.smps.get<MftBlock>(subnet_.target(subnet_[node].first_port), modifier);
  if (!reply) co_return fail(node, reply);
  SwitchTable& table = table_of(node);
  if (reply.data == MftBlock() && !table.wanted.contains(modifier)) co_return;
  table.acknowledged[modifier] = reply.data;
  table.dirty.insert(modifier);
}

Task<> MftProgrammer::write_blocks(NodeIndex node, bool removals_only) {
  const std::vector<Modifier> blocks(table_of(node).dirty.begin(), table_of(node).dirty.end());
  const auto write_one = [&](std::size_t at) { return write_block(node, blocks[at], removals_only); };
  co_await context_.within_device(blocks.size(), write_one);
}

Task<> MftProgrammer::write_block(NodeIndex node, Modifier modifier, bool removals_only) {
  if (has_failed(node)) co_return;
  SwitchTable& table = table_of(node);
  if (block_in(modifier) >= table.known_blocks) {
    // It is above the top, and will be cleared and marked again if that rises.
    table.dirty.erase(modifier);
    co_return;
  }
  const auto current = table.acknowledged.find(modifier);
  const bool is_unused = current == table.acknowledged.end();
  if (removals_only && is_unused) co_return;

  const MftBlock held = is_unused ? MftBlock() : current->second;
  MftBlock block = table.wanted[modifier];
  for (std::size_t at = 0; at < MftBlock::kEntries; ++at) {
    if (removals_only) {
      block.put(at, block.at(at) & held.at(at));
    } else if (frozen_.contains(mlid_at(modifier, at))) {
      block.put(
          at, static_cast<std::uint16_t>(block.at(at) & (held.at(at) | ~trunks_in(subnet_, node, modifier))));
    }
  }
  if ((is_unused && table.is_presumed_blank) || block != held) co_await send_block(node, modifier, block);
  if (!removals_only && block == table.wanted[modifier] && !has_failed(node)) table.dirty.erase(modifier);
}

Task<> MftProgrammer::send_block(NodeIndex node, Modifier modifier, MftBlock block) {
  const auto is_kept = [&](const MftBlock& held) {
    return replicates_alike(subnet_[node], modifier, held, block);
  };
  const vendor::SmpTarget target = subnet_.target(subnet_[node].first_port);
  const auto reply = co_await checked_set(context_.smps, target, modifier, block, is_kept);
  if (!reply) co_return fail(node, reply);
  table_of(node).acknowledged[modifier] = block;
}

// The last MLID of the highest block in use.
Lid MftProgrammer::wanted_top(NodeIndex node) const {
  const std::size_t entries = std::min<std::size_t>(blocks_up_to(highest_mlid_) * MftBlock::kEntries,
                                                    subnet_[node].switch_info[SwitchInfo::kMulticastCap]);
  return lid_at(std::min<std::size_t>(kLastUnicastLid.value + entries, 0xFFFE));
}

Task<> MftProgrammer::write_top(NodeIndex node) {
  SwitchInfo wanted = subnet_[node].switch_info;
  wanted.set(SwitchInfo::kMulticastTop, wanted_top(node));
  if (wanted == subnet_[node].switch_info || has_failed(node)) co_return;
  const vendor::SmpVerdict verdict = co_await set_switch_info(context_, node, wanted);
  if (!verdict) fail(node, verdict);
}

bool MftProgrammer::has_top(NodeIndex node) const {
  return subnet_[subnet_[node].first_port].info.has(wire::Capability::kMulticastFdbTop);
}

bool MftProgrammer::has_failed(NodeIndex node) const {
  return context_.problems.blocks(Problems::Stage::kMulticast, context_.place(node)) ||
         context_.problems.blocks(Problems::Stage::kProgramming, context_.place(node));
}

void MftProgrammer::fail(NodeIndex node, const vendor::SmpVerdict& verdict) {
  // The Set may have been applied, so the table is read again.
  read_.invalidate(node);
  subnet_[node].came_blank = false;
  context_.problems.fail(Problems::Stage::kMulticast, context_.place(node),
                         fmt::format("switch {} {}, so multicast through it is wrong; check or restart it",
                                     subnet_.name(node), verdict.complaint()));
}

}  // namespace ibsmd::sm
