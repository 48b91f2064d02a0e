#include "sm/program/update_order.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace ibsmd::sm {
namespace {

using routing::kLidsPerBlock;
using routing::SwitchIndex;
using routing::Table;
using EntryMask = std::uint64_t;

// Waiting until a block can be written whole saves Sets, but each round costs a round trip.
constexpr std::size_t kRoundsOfWholeBlocks = 12;

EntryMask changed_entries(const Table& current, const Table& wanted, std::size_t block) {
  const std::size_t first = block * kLidsPerBlock;
  if (first >= current.size()) return ~EntryMask{0};
  EntryMask mask = 0;
  for (std::size_t entry = 0; entry < kLidsPerBlock; ++entry) {
    mask |= EntryMask{current[first + entry] != wanted[first + entry] ? 1U : 0U} << entry;
  }
  return mask;
}

// Orders the same block of every switch. LIDs of other blocks have no bearing on it.
class BlockOrder {
 public:
  BlockOrder(const routing::Routes& wanted, std::uint32_t block)
      : wanted_(wanted), block_(block), pending_(wanted.tables.size()), in_place_(wanted.tables.size()) {}

  void add_rounds(const std::vector<routing::SharedTable>& current, std::vector<SwitchIndex> switches,
                  UpdateOrder& order) {
    for (const SwitchIndex at : switches)
      pending_[at] = changed_entries(*current[at], *wanted_.tables[at], block_);
    for (std::size_t round = 0; !switches.empty(); ++round) {
      if (order.size() == round) order.emplace_back();
      for (const BlockWrite& write : next_writes(switches, round < kRoundsOfWholeBlocks)) {
        pending_[write.at] = write.held_back;
        order[round].push_back(write);
      }
      std::erase_if(switches, [this](SwitchIndex at) { return pending_[at] == 0; });
    }
  }

 private:
  std::vector<BlockWrite> next_writes(const std::vector<SwitchIndex>& switches, bool prefer_whole) {
    std::vector<BlockWrite> writes;
    bool any_whole = false;
    for (const SwitchIndex at : switches) {
      const EntryMask waiting = entries_that_must_wait(at);
      if (waiting != pending_[at]) writes.push_back({at, block_, waiting});
      any_whole |= waiting == 0;
    }
    if (prefer_whole && any_whole)
      std::erase_if(writes, [](const BlockWrite& write) { return write.held_back != 0; });
    // Only routes that loop wait on each other, and the verifier passes none that anybody uses.
    if (writes.empty()) writes.push_back({switches.front(), block_, 0});
    return writes;
  }

  EntryMask entries_that_must_wait(SwitchIndex at) {
    EntryMask waiting = 0;
    for (EntryMask rest = pending_[at]; rest != 0; rest &= rest - 1) {
      const auto entry = static_cast<std::size_t>(std::countr_zero(rest));
      if (!is_route_in_place(next_switch(at, entry), entry)) waiting |= EntryMask{1} << entry;
    }
    return waiting;
  }

  bool is_route_in_place(SwitchIndex from, std::size_t entry) {
    const EntryMask bit = EntryMask{1} << entry;
    SwitchIndex at = from;
    for (std::size_t hops = 0; at != routing::kNoSwitch && (in_place_[at] & bit) == 0;
         at = next_switch(at, entry)) {
      if ((pending_[at] & bit) != 0 || ++hops > pending_.size()) return false;
    }
    if (from != routing::kNoSwitch) in_place_[from] |= bit;
    return true;
  }

  SwitchIndex next_switch(SwitchIndex at, std::size_t entry) const {
    const Table& table = *wanted_.tables[at];
    const std::size_t lid = block_ * kLidsPerBlock + entry;
    const std::vector<routing::Trunk>& trunks = wanted_.graph->switches[at].trunks;
    return lid < table.size() && table[lid] < trunks.size() ? trunks[table[lid]].peer : routing::kNoSwitch;
  }

  const routing::Routes& wanted_;
  std::uint32_t block_;
  std::vector<EntryMask> pending_;   // by switch: entries that have yet to change
  std::vector<EntryMask> in_place_;  // by switch: entries whose whole new route is known to be there
};

}  // namespace

std::vector<std::uint32_t> changed_blocks(const Table& current, const Table& wanted) {
  std::vector<std::uint32_t> blocks;
  if (&current == &wanted) return blocks;
  for (std::size_t first = 0; first < wanted.size(); first += kLidsPerBlock) {
    if (first >= current.size() || std::memcmp(&current[first], &wanted[first], kLidsPerBlock) != 0) {
      blocks.push_back(static_cast<std::uint32_t>(first / kLidsPerBlock));
    }
  }
  return blocks;
}

UpdateOrder order_update(const std::vector<routing::SharedTable>& current, const routing::Routes& wanted,
                         const std::stop_token& stop) {
  std::vector<std::vector<SwitchIndex>> switches_by_block;
  for (SwitchIndex at = 0; at < wanted.tables.size(); ++at) {
    for (const std::uint32_t block : changed_blocks(*current[at], *wanted.tables[at])) {
      if (switches_by_block.size() <= block) switches_by_block.resize(block + 1);
      switches_by_block[block].push_back(at);
    }
  }
  UpdateOrder order;
  for (std::uint32_t block = 0; block < switches_by_block.size() && !stop.stop_requested(); ++block) {
    if (switches_by_block[block].empty()) continue;
    BlockOrder(wanted, block).add_rounds(current, std::move(switches_by_block[block]), order);
  }
  for (std::vector<BlockWrite>& round : order) std::ranges::stable_sort(round, {}, &BlockWrite::at);
  return order;
}

}  // namespace ibsmd::sm
