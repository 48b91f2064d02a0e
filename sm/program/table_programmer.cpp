#include "sm/program/table_programmer.hpp"

#include "sm/program/switch_info.hpp"
#include "vendor/job.hpp"

namespace ibsmd::sm {
namespace {

using routing::kLidsPerBlock;
using routing::SharedTable;
using routing::Table;
using vendor::Task;
using wire::LinearBlock;
using wire::SwitchInfo;

LinearBlock contents_of(BlockWrite write, const Table& current, const Table& wanted) {
  const std::size_t first = write.block * kLidsPerBlock;
  LinearBlock block = LinearBlock::from(std::span(wanted).subspan(first));
  for (std::size_t entry = 0; write.held_back != 0; ++entry, write.held_back >>= 1) {
    if ((write.held_back & 1) != 0)
      block.put(entry, first < current.size() ? current[first + entry] : kNoRoute);
  }
  return block;
}

std::vector<std::span<const BlockWrite>> split_by_switch(std::span<const BlockWrite> round) {
  std::vector<std::span<const BlockWrite>> runs;
  while (!round.empty()) {
    const auto end = std::ranges::upper_bound(round, round.front().at, {}, &BlockWrite::at);
    runs.emplace_back(round.begin(), end);
    round = {end, round.end()};
  }
  return runs;
}

}  // namespace

SharedTable TableProgrammer::known_table(NodeIndex node) const {
  const bool is_current =
      node.value < acknowledged_.size() && acknowledged_[node.value].incarnation == subnet_[node].incarnation;
  return is_current ? acknowledged_[node.value].table : nullptr;
}

void TableProgrammer::remember(NodeIndex node, SharedTable table) {
  acknowledged_.resize(subnet_.node_slots());
  acknowledged_[node.value] = {subnet_[node].incarnation, std::move(table)};
}

std::vector<SharedTable> TableProgrammer::tables_of(const std::vector<NodeIndex>& switches) const {
  const auto empty = std::make_shared<const Table>();
  std::vector<SharedTable> tables;
  for (const NodeIndex node : switches) {
    const SharedTable table = known_table(node);
    tables.push_back(table ? table : empty);
  }
  return tables;
}

Task<> TableProgrammer::read_unknown_tables(std::vector<NodeIndex> switches) {
  std::erase_if(switches, [this](NodeIndex node) { return known_table(node) || !fitness_.is_fit(node); });
  const auto read_one = [this](NodeIndex node) { return read_table(node); };
  co_await context_.across_devices(std::move(switches), read_one);
}

Task<> TableProgrammer::read_table(NodeIndex node) {
  const SwitchInfo& info = subnet_[node].switch_info;
  const std::size_t top =
      std::min<std::size_t>(info[SwitchInfo::kLinearTop].value, info[SwitchInfo::kLinearCap] - 1);
  const std::size_t blocks = top == 0 ? 0 : top / kLidsPerBlock + 1;
  Table table(blocks * kLidsPerBlock);
  const vendor::SmpTarget target = subnet_.target(subnet_[node].first_port);
  const auto read_one = [&](std::size_t block) { return read_block(node, target, block, table); };
  co_await context_.within_device(blocks, read_one);
  if (fitness_.is_fit(node)) remember(node, std::make_shared<const Table>(std::move(table)));
}

Task<> TableProgrammer::read_block(NodeIndex node, const vendor::SmpTarget& target, std::size_t block,
                                   Table& table) {
  if (!fitness_.is_fit(node)) co_return;
  const auto reply = co_await context_.smps.get<LinearBlock>(target, static_cast<std::uint32_t>(block));
  if (!reply) co_return fitness_.fail(subnet_[node].first_port, reply);
  std::ranges::copy(reply.data.bytes, &table[block * kLidsPerBlock]);
}

bool TableProgrammer::carries_transit(NodeIndex node) const {
  for (std::size_t number = 1; number <= subnet_[node].port_count(); ++number) {
    const Port& port = subnet_[subnet_.port_at(node, number)];
    if (port.linked() && port.state() == wire::PortState::kActive && !subnet_[port.peer].is_endport())
      return true;
  }
  return false;
}

Task<std::vector<NodeIndex>> TableProgrammer::fill_idle_switches(const RoutableSubnet& routable,
                                                                 const routing::Routes& routes) {
  std::vector<NodeIndex> idle = routable.nodes;
  std::erase_if(idle, [this](NodeIndex node) { return carries_transit(node); });
  const auto fill_one = [&](NodeIndex node) {
    const routing::SwitchIndex at = routing::find_switch(*routes.graph, subnet_[node].guid());
    return fill_switch(node, routes.tables[at], routes.graph->top_lid);
  };
  co_await context_.across_devices(idle, fill_one);
  co_return idle;
}

Task<> TableProgrammer::fill_switch(NodeIndex node, SharedTable wanted, Lid top) {
  const SharedTable current = known_table(node);
  if (!current) co_return;
  std::vector<BlockWrite> writes;
  for (const std::uint32_t block : changed_blocks(*current, *wanted)) writes.push_back({.block = block});
  co_await write_blocks(node, *wanted, writes);
  if (known_table(node)) remember(node, wanted);
  co_await write_switch_info(node, top);
}

Task<bool> TableProgrammer::reroute(const RoutableSubnet& routable,
                                    std::shared_ptr<const routing::Routes> routes,
                                    std::function<bool()> is_superseded) {
  const std::vector<NodeIndex>& nodes = routable.nodes;
  std::vector<SharedTable> current = tables_of(nodes);
  // A switch that cannot be programmed is in the graph only if it is our own, and the rest must go on.
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (!fitness_.is_fit(nodes[at])) current[at] = routes->tables[at];
  }
  UpdateOrder order;
  if (current != routes->tables) {
    const auto plan = [&](const std::stop_token& stop) { order = order_update(current, *routes, stop); };
    vendor::Job planning(context_.reactor, plan);
    co_await planning.finished();
  }

  std::vector<std::span<const BlockWrite>> sent;
  bool has_stopped = false;
  const auto write_run = [&](std::span<const BlockWrite> run) {
    has_stopped = has_stopped || is_superseded();
    if (!has_stopped) sent.push_back(run);
    return write_blocks(nodes[run[0].at], *routes->tables[run[0].at], has_stopped ? run.first(0) : run);
  };
  for (const std::vector<BlockWrite>& round : order) {
    co_await context_.across_devices(split_by_switch(round), write_run);
    if (has_stopped || fitness_.has_routing_failure()) {
      remember_partial_update(routable, *routes, sent);
      co_return false;
    }
  }

  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (known_table(nodes[at]) && fitness_.is_fit(nodes[at])) remember(nodes[at], routes->tables[at]);
  }
  const auto set_top = [&](NodeIndex node) { return write_switch_info(node, routes->graph->top_lid); };
  co_await context_.across_devices(nodes, set_top);
  co_return true;
}

void TableProgrammer::remember_partial_update(const RoutableSubnet& routable, const routing::Routes& routes,
                                              const std::vector<std::span<const BlockWrite>>& sent) {
  for (const std::span<const BlockWrite> run : sent) {
    const NodeIndex node = routable.nodes[run[0].at];
    const SharedTable before = known_table(node);
    if (!before) continue;
    Table after = *before;
    for (const BlockWrite& write : run) {
      const std::size_t first = write.block * kLidsPerBlock;
      // What lies beyond the known blocks stays unknown, and will be written again.
      if (first >= after.size()) continue;
      std::ranges::copy(contents_of(write, *before, *routes.tables[write.at]).bytes, &after[first]);
    }
    remember(node, std::make_shared<const Table>(std::move(after)));
  }
}

Task<> TableProgrammer::write_blocks(NodeIndex node, const Table& wanted,
                                     std::span<const BlockWrite> writes) {
  const vendor::SmpTarget target = subnet_.target(subnet_[node].first_port);
  const auto write_one = [&](std::size_t at) { return write_block(node, target, wanted, writes[at]); };
  co_await context_.within_device(writes.size(), write_one);
}

Task<> TableProgrammer::write_block(NodeIndex node, const vendor::SmpTarget& target, const Table& wanted,
                                    BlockWrite write) {
  const SharedTable current = known_table(node);
  if (!current) co_return;
  const LinearBlock block = contents_of(write, *current, wanted);
  ++blocks_sent_;
  const auto reply = co_await context_.smps.set(target, write.block, block);
  if (reply) co_return;
  remember(node, nullptr);
  fitness_.fail(subnet_[node].first_port, reply);
}

// The top rises only once the blocks below it are written: until then they hold whatever they held.
Task<> TableProgrammer::write_switch_info(NodeIndex node, Lid top) {
  SwitchInfo wanted = subnet_[node].switch_info;
  wanted.set(SwitchInfo::kLinearTop, top).set(SwitchInfo::kLifeTime, context_.config.links.switch_life_time);
  if (wanted == subnet_[node].switch_info || !known_table(node) || !fitness_.is_fit(node)) co_return;
  const vendor::SmpVerdict verdict = co_await set_switch_info(context_, node, wanted);
  if (!verdict) fitness_.fail(subnet_[node].first_port, verdict);
}

}  // namespace ibsmd::sm
