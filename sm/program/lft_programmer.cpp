#include "sm/program/lft_programmer.hpp"

#include "sm/program/checked_set.hpp"
#include "sm/program/switch_info.hpp"
#include "vendor/job.hpp"

namespace ibsmd::sm {
namespace {

using routing::changed_blocks;
using routing::kLidsPerBlock;
using routing::SharedTable;
using routing::Table;
using vendor::Task;
using wire::LftBlock;
using wire::SwitchInfo;

LftBlock contents_of(BlockWrite write, const Table& current, const Table& wanted) {
  const std::size_t first = write.block * kLidsPerBlock;
  LftBlock block = LftBlock::from(std::span(wanted).subspan(first));
  for (std::size_t entry = 0; write.held_back != 0; ++entry, write.held_back >>= 1, write.cut >>= 1) {
    if ((write.held_back & 1) != 0)
      block.put(entry, first < current.size() && (write.cut & 1) == 0 ? current[first + entry] : kNoRoute);
  }
  return block;
}

std::vector<BlockWrite> whole_writes(const auto& blocks) {
  std::vector<BlockWrite> writes;
  writes.reserve(blocks.size());
  for (const std::uint32_t block : blocks) writes.push_back({.block = block});
  return writes;
}

// A switch need not keep the entries that it never uses, and any port that it lacks means no route.
bool forwards_alike(const Node& node, std::uint32_t block, const LftBlock& one, const LftBlock& other) {
  if (one == other) return true;
  const std::size_t top = node.switch_info[SwitchInfo::kLinearTop].value;
  for (std::size_t entry = 0; entry < kLidsPerBlock; ++entry) {
    const std::size_t lid = block * kLidsPerBlock + entry;
    const bool is_route = std::min(one.at(entry), other.at(entry)) <= node.port_count();
    if (lid != 0 && lid <= top && is_route && one.at(entry) != other.at(entry)) return false;
  }
  return true;
}

// Whether a top of `after` would bring into force entries that are unknown, or that name a port.
bool uncovers_entries(const Table& table, Lid before, Lid after) {
  if (after.value >= table.size()) return true;
  return std::ranges::any_of(std::span(table).subspan(before.value + 1, after.value - before.value),
                             [](PortNumber port) { return port != kNoRoute; });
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

SharedTable LftProgrammer::known_table(NodeIndex node) const {
  const Acknowledged* const record = acknowledged_.find(node);
  return record != nullptr ? record->table : nullptr;
}

std::vector<ExpectedTable> LftProgrammer::expected_at(NodeIndex node) const {
  const SharedTable table = tables_of({node}).front();
  const std::size_t top = top_of(node).value;
  const auto is_sound = [this, node, table](std::size_t block, const wire::SmpData& reply) {
    const auto given = LftBlock::from(std::span(*table).subspan(block * kLidsPerBlock));
    return forwards_alike(subnet_[node], static_cast<std::uint32_t>(block), LftBlock::from(reply.bytes),
                          given);
  };
  return {{"its forwarding table", subnet_[node].first_port, wire::LftBlock::kAttribute,
           std::min(table->size(), top + routing::kLidsPerBlock) / routing::kLidsPerBlock,
           [](std::size_t block) { return static_cast<std::uint32_t>(block); }, is_sound}};
}

std::vector<AdaptiveSwitch> LftProgrammer::adaptive_switches() const {
  std::vector<AdaptiveSwitch> found;
  for (const NodeIndex node : subnet_.switches()) {
    const Acknowledged* const record = acknowledged_.find(node);
    if (record == nullptr) continue;
    const AdaptiveRouting state = record->adaptive_routing.value_or(AdaptiveRouting::kOff);
    if (state != AdaptiveRouting::kOff) found.push_back({node, state, record->doubted_blocks.size()});
  }
  return found;
}

std::vector<SharedTable> LftProgrammer::tables_of(const std::vector<NodeIndex>& switches) const {
  const auto empty = std::make_shared<const Table>();
  std::vector<SharedTable> tables;
  for (const NodeIndex node : switches) {
    const SharedTable table = known_table(node);
    tables.push_back(table ? table : empty);
  }
  return tables;
}

Task<> LftProgrammer::read_unknown_tables(std::vector<NodeIndex> switches) {
  std::erase_if(switches, [this](NodeIndex node) { return !quarantine_.admits(node); });
  std::vector<NodeIndex> unasked;
  for (const NodeIndex node : switches) {
    std::optional<AdaptiveRouting>& state = acknowledged_[node].adaptive_routing;
    // An empty table has nothing in it to trust.
    if (!state && top_of(node) == Lid()) state = AdaptiveRouting::kOff;
    if (!state) unasked.push_back(node);
  }
  auto detection = detect_adaptive_routing(context_, unasked);
  std::erase_if(switches, [this](NodeIndex node) { return known_table(node) != nullptr; });
  const auto read_one = [this](NodeIndex node) { return read_table(node); };
  co_await context_.across_devices(std::move(switches), read_one);

  const std::map<NodeIndex, AdaptiveRouting> adaptive = co_await detection;
  for (const NodeIndex node : unasked) {
    Acknowledged& record = acknowledged_[node];
    if (!record.table) continue;
    record.adaptive_routing = adaptive.contains(node) ? adaptive.at(node) : AdaptiveRouting::kOff;
    for (std::uint32_t block = 0; adaptive.contains(node) && block < record.table->size() / kLidsPerBlock;
         ++block)
      record.doubted_blocks.insert(block);
  }
}

Task<> LftProgrammer::read_table(NodeIndex node) {
  const SwitchInfo& info = subnet_[node].switch_info;
  const std::size_t top =
      std::min<std::size_t>(info[SwitchInfo::kLinearTop].value, info[SwitchInfo::kLinearCap] - 1);
  const std::size_t blocks = top == 0 ? 0 : top / kLidsPerBlock + 1;
  Table table(blocks * kLidsPerBlock);
  const vendor::SmpTarget target = subnet_.target(subnet_[node].first_port);
  const auto read_one = [&](std::size_t block) { return read_block(node, target, block, table); };
  co_await context_.within_device(blocks, read_one);
  if (quarantine_.admits(node)) remember(node, std::make_shared<const Table>(std::move(table)));
}

Task<> LftProgrammer::read_block(NodeIndex node, const vendor::SmpTarget& target, std::size_t block,
                                 Table& table) {
  if (!quarantine_.admits(node)) co_return;
  const auto reply = co_await context_.smps.get<LftBlock>(target, static_cast<std::uint32_t>(block));
  if (!reply) co_return quarantine_.fail(subnet_[node].first_port, reply);
  std::ranges::copy(reply.data.bytes, &table[block * kLidsPerBlock]);
}

bool LftProgrammer::carries_transit(NodeIndex node) const {
  for (std::size_t number = 1; number <= subnet_[node].port_count(); ++number) {
    const Port& port = subnet_[subnet_.port_at(node, number)];
    if (port.linked() && port.state() == wire::PortState::kActive && !subnet_[port.peer].is_endport())
      return true;
  }
  return false;
}

Task<std::vector<NodeIndex>> LftProgrammer::fill_idle_switches(const RoutableSubnet& routable,
                                                               const routing::Routes& routes) {
  std::vector<NodeIndex> idle;
  std::vector<NodeIndex> in_use;
  for (const NodeIndex node : routable.nodes) (carries_transit(node) ? in_use : idle).push_back(node);
  co_await raise_tops(std::move(in_use), routes.graph->top_lid);
  const auto fill_one = [&](NodeIndex node) {
    const routing::SwitchIndex at = routing::find_switch(*routes.graph, subnet_[node].guid());
    return fill_switch(node, routes.tables[at], routes.graph->top_lid);
  };
  co_await context_.across_devices(idle, fill_one);
  co_return idle;
}

// A switch may refuse or ignore blocks above its top, so the top rises first.
Task<> LftProgrammer::raise_tops(std::vector<NodeIndex> switches, Lid top) {
  std::vector<NodeIndex> clean;
  std::vector<NodeIndex> to_clear;
  for (const NodeIndex node : switches) {
    const SharedTable table = known_table(node);
    if (!table || top_of(node) >= top) continue;
    (uncovers_entries(*table, top_of(node), top) ? to_clear : clean).push_back(node);
  }
  const auto raise_one = [this, top](NodeIndex node) { return raise_top(node, top); };
  for (const std::vector<NodeIndex>& wave : waves_for_raising_tops(subnet_, std::move(to_clear)))
    co_await context_.across_devices(wave, raise_one);
  co_await context_.across_devices(std::move(clean), raise_one);
}

Task<> LftProgrammer::raise_top(NodeIndex node, Lid top) {
  const SharedTable current = known_table(node);
  const Lid before = top_of(node);
  co_await write_switch_info(node, top);
  if (top_of(node) != top || !uncovers_entries(*current, before, top)) co_return;
  Table cleared = *current;
  cleared.resize(std::min<std::size_t>(cleared.size(), before.value + 1));
  cleared.resize((top.value / kLidsPerBlock + 1) * kLidsPerBlock, kNoRoute);
  const std::vector<BlockWrite> writes = whole_writes(changed_blocks(*current, cleared));
  co_await write_blocks(node, cleared, writes);
  if (known_table(node)) remember(node, std::make_shared<const Table>(std::move(cleared)));
}

Task<> LftProgrammer::fill_switch(NodeIndex node, SharedTable wanted, Lid top) {
  const SharedTable current = known_table(node);
  if (!current) co_return;
  if (top_of(node) < top) co_await write_switch_info(node, top);
  if (top_of(node) < top) co_return;
  const std::vector<BlockWrite> writes = whole_writes(changed_blocks(*current, *wanted));
  co_await write_blocks(node, *wanted, writes);
  if (known_table(node)) remember(node, wanted);
  co_await write_doubted_blocks(node);
  co_await write_switch_info(node, top);
}

// False if it stopped half-way.
Task<bool> LftProgrammer::write_doubted_tables(std::vector<NodeIndex> switches,
                                               std::function<bool()> is_superseded) {
  std::erase_if(switches, [this](NodeIndex node) { return acknowledged_[node].doubted_blocks.empty(); });
  const std::size_t batch = context_.smps.limits().window;
  for (std::size_t first = 0; first < switches.size(); first += batch) {
    if (is_superseded()) co_return false;
    const auto write_one = [&](std::size_t at) { return write_doubted_blocks(switches[first + at]); };
    co_await vendor::for_each_index(context_.reactor, std::min(batch, switches.size() - first), batch,
                                    write_one);
    if (quarantine_.has_routing_failure()) co_return false;
  }
  co_return true;
}

// They get what they already seem to hold, so no order is needed.
Task<> LftProgrammer::write_doubted_blocks(NodeIndex node) {
  const SharedTable table = known_table(node);
  if (!table || !quarantine_.admits(node)) co_return;
  std::set<std::uint32_t>& doubted = acknowledged_[node].doubted_blocks;
  // The rest are about to be above the top.
  doubted.erase(doubted.lower_bound(static_cast<std::uint32_t>(table->size() / kLidsPerBlock)),
                doubted.end());
  const std::vector<BlockWrite> writes = whole_writes(doubted);
  co_await write_blocks(node, *table, writes);
}

// Its table cannot follow the routes, so a packet that it would forward otherwise might come back.
std::shared_ptr<const routing::Routes> LftProgrammer::without_ways_into_stuck_switch(
    const RoutableSubnet& routable, std::shared_ptr<const routing::Routes> routes) const {
  const auto stuck =
      std::ranges::find_if_not(routable.nodes, [this](NodeIndex node) { return quarantine_.admits(node); });
  if (stuck == routable.nodes.end()) return routes;
  const Acknowledged* const record = acknowledged_.find(*stuck);
  const SharedTable held = record == nullptr ? nullptr
                           : record->table   ? record->table
                                             : record->before_failure;
  const auto at = static_cast<std::size_t>(stuck - routable.nodes.begin());
  const Table& planned = *routes->tables[at];
  auto safe = std::make_shared<routing::Routes>(*routes);
  for (const routing::Trunk& trunk : routes->graph->switches[at].trunks) {
    if (trunk.peer == routing::kNoSwitch) continue;
    Table table = *safe->tables[trunk.peer];
    // If its table is not known, only the ways that are there already stay.
    const SharedTable now = held ? held : tables_of({routable.nodes[trunk.peer]}).front();
    const Table& wanted = held ? planned : table;
    for (std::size_t lid = 0; lid < table.size(); ++lid) {
      if (table[lid] == trunk.peer_port && (lid >= now->size() || (*now)[lid] != wanted[lid]))
        table[lid] = kNoRoute;
    }
    safe->tables[trunk.peer] = std::make_shared<const Table>(std::move(table));
  }
  return safe;
}

Task<Update> LftProgrammer::plan_update(const RoutableSubnet& routable, const routing::Routes& routes,
                                        std::vector<MftEntries> trees) {
  InForce current{tables_of(routable.nodes), std::move(trees), routable.strays};
  // A switch that cannot be programmed is in the graph only if it is our own, and the rest must go on.
  for (std::size_t at = 0; at < routable.nodes.size(); ++at) {
    if (!quarantine_.admits(routable.nodes[at])) current.tables[at] = routes.tables[at];
  }
  Update update;
  const auto plan = [&](const std::stop_token& stop) { update = order_update(current, routes, stop); };
  vendor::Job planning(context_.reactor, plan);
  co_await planning.finished();
  co_return update;
}

Task<> LftProgrammer::cut(const RoutableSubnet& routable, const routing::Routes& routes, const Round& cuts) {
  const std::vector<std::span<const BlockWrite>> runs = split_by_switch(cuts);
  const auto write_run = [&](std::span<const BlockWrite> run) {
    return write_blocks(routable.nodes[run[0].at], *routes.tables[run[0].at], run);
  };
  co_await context_.across_devices(runs, write_run);
  remember_partial_update(routable, routes, runs);
}

Task<bool> LftProgrammer::reroute(const RoutableSubnet& routable,
                                  std::shared_ptr<const routing::Routes> routes,
                                  const std::vector<Round>& moves, std::function<bool()> is_superseded) {
  const std::vector<NodeIndex>& nodes = routable.nodes;
  std::vector<std::span<const BlockWrite>> sent;
  bool has_stopped = false;
  const auto write_run = [&](std::span<const BlockWrite> run) {
    has_stopped = has_stopped || is_superseded();
    if (!has_stopped) sent.push_back(run);
    return write_blocks(nodes[run[0].at], *routes->tables[run[0].at], has_stopped ? run.first(0) : run);
  };
  for (const Round& round : moves) {
    co_await context_.across_devices(split_by_switch(round), write_run);
    if (has_stopped || quarantine_.has_routing_failure()) {
      remember_partial_update(routable, *routes, sent);
      co_return false;
    }
  }

  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (known_table(nodes[at]) && quarantine_.admits(nodes[at])) remember(nodes[at], routes->tables[at]);
  }
  if (const bool is_done = co_await write_doubted_tables(nodes, is_superseded); !is_done) co_return false;
  const auto set_top = [&](NodeIndex node) { return write_switch_info(node, routes->graph->top_lid); };
  co_await context_.across_devices(nodes, set_top);
  co_return true;
}

void LftProgrammer::remember_partial_update(const RoutableSubnet& routable, const routing::Routes& routes,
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

Task<> LftProgrammer::write_blocks(NodeIndex node, const Table& wanted, std::span<const BlockWrite> writes) {
  const vendor::SmpTarget target = subnet_.target(subnet_[node].first_port);
  const auto write_one = [&](std::size_t at) { return write_block(node, target, wanted, writes[at]); };
  co_await context_.within_device(writes.size(), write_one);
}

Task<> LftProgrammer::write_block(NodeIndex node, const vendor::SmpTarget& target, const Table& wanted,
                                  BlockWrite write) {
  const SharedTable current = known_table(node);
  if (!current) co_return;
  const LftBlock block = contents_of(write, *current, wanted);
  ++blocks_sent_;
  const auto is_kept = [&](const LftBlock& held) {
    return forwards_alike(subnet_[node], write.block, held, block);
  };
  const auto reply = co_await checked_set(context_.smps, target, write.block, block, is_kept);
  if (reply) {
    acknowledged_[node].doubted_blocks.erase(write.block);
    co_return;
  }
  acknowledged_[node].before_failure = current;
  remember(node, nullptr);
  quarantine_.fail(subnet_[node].first_port, reply);
}

Task<> LftProgrammer::write_switch_info(NodeIndex node, Lid top) {
  if (!known_table(node) || !quarantine_.admits(node)) co_return;
  SwitchInfo wanted = subnet_[node].switch_info;
  wanted.set(SwitchInfo::kLinearTop, top);
  if (acknowledged_[node].ignored_life_time != context_.config.links.switch_life_time)
    wanted.set(SwitchInfo::kLifeTime, context_.config.links.switch_life_time);
  if (wanted == subnet_[node].switch_info) co_return;
  const vendor::SmpVerdict verdict = co_await set_switch_info(context_, node, wanted);
  if (!verdict) co_return quarantine_.fail(subnet_[node].first_port, verdict);

  // It forwards all the same, so it stays in use.
  const std::uint8_t life_time = subnet_[node].switch_info[SwitchInfo::kLifeTime];
  if (life_time == wanted[SwitchInfo::kLifeTime]) co_return;
  acknowledged_[node].ignored_life_time = wanted[SwitchInfo::kLifeTime];
  context_.log.warn("switch {} keeps a LifeTimeValue of {}, not the {} of links.switch_life_time",
                    subnet_.name(node), life_time, wanted[SwitchInfo::kLifeTime]);
}

}  // namespace ibsmd::sm
