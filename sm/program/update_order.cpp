#include "sm/program/update_order.hpp"

#include <algorithm>
#include <bit>

#include "sm/routing/repair/repair_state.hpp"

namespace ibsmd::sm {
namespace {

using routing::ChannelId;
using routing::ChannelOrder;
using routing::kLidsPerBlock;
using routing::kNoChannel;
using routing::Network;
using routing::SwitchIndex;
using TableView = std::span<const PortNumber>;
using EntryMask = std::uint64_t;

// Waiting until a block can be written whole saves Sets, but each round costs a round trip.
constexpr std::size_t kRoundsOfWholeBlocks = 12;

constexpr EntryMask bit_of(std::size_t entry) { return EntryMask{1} << entry; }

template <class Visit>
void for_each_entry(EntryMask entries, Visit visit) {
  for (; entries != 0; entries &= entries - 1) visit(static_cast<std::size_t>(std::countr_zero(entries)));
}

EntryMask changed_entries(TableView current, TableView wanted, std::size_t block) {
  const std::size_t first = block * kLidsPerBlock;
  if (first >= current.size()) return ~EntryMask{0};
  EntryMask mask = 0;
  for (std::size_t entry = 0; entry < kLidsPerBlock; ++entry) {
    mask |= EntryMask{current[first + entry] != wanted[first + entry] ? 1U : 0U} << entry;
  }
  return mask;
}

// Both sets, by switch.
struct Tables {
  Tables(const Network& whole, const InForce& current, const routing::Routes& routes)
      : network(whole), wanted(routes) {
    for (const SwitchIndex at : network.switches()) {
      old_ones.emplace_back(*current.tables[at]);
      new_ones.emplace_back(*wanted.tables[at]);
    }
  }

  const Network& network;
  const routing::Routes& wanted;
  std::vector<TableView> old_ones;  // they may be shorter
  std::vector<TableView> new_ones;
};

// The same block of every switch.
struct ChangedBlock {
  std::uint32_t number = 0;
  std::vector<SwitchIndex> switches;  // at which it changes
  EntryMask proven = 0;               // the LIDs whose traffic is to stay free of credit loops
  EntryMask hosts = 0;
};

// Orders one such block. LIDs of other blocks have no bearing on it, once the order of the channels is fixed.
class BlockOrder {
 public:
  BlockOrder(const Tables& tables, const ChangedBlock& block)
      : network_(tables.network),
        wanted_(tables.wanted),
        tables_(tables),
        block_(block.number),
        hosts_(block.hosts),
        switches_(block.switches),
        states_(network_.switch_count()) {
    for (const SwitchIndex at : switches_) {
      states_[at].pending = changed_entries(tables.old_ones[at], tables.new_ones[at], block_);
      proven_ |= states_[at].pending & block.proven;
    }
  }

  // Whether the old entries keep to an order that all new routes do. After most faults they do, and this
  // tells so without a look at every switch.
  bool keeps_to(const ChannelOrder& order) const {
    bool is_kept = true;
    for (const SwitchIndex at : switches_) {
      for_each_entry(states_[at].pending & proven_, [&](std::size_t entry) {
        const ChannelId out = hop(at, entry);
        if (out == kNoChannel) return;
        is_kept &= order.allows(out, hop(network_[out].to, entry));
        if (order.rank(out) >= order.rank(new_hop(at, entry))) return;
        for (const ChannelId in : network_.into(at))
          is_kept &= order.allows(in, out) || hop(network_[in].from, entry) != in;
      });
    }
    return is_kept;
  }

  // Those that the LIDs which are to change make now, and any new ones that the verifier has not seen.
  void add_turns(routing::Turns& turns) const {
    const bool are_new_ones_known = wanted_.repair_state->scope.all_traffic;
    for (const SwitchIndex at : network_.switches()) {
      for_each_entry(proven_, [&](std::size_t entry) {
        const auto add = [&](ChannelId in, ChannelId out) {
          if (out != kNoChannel) routing::add_turn(network_, {in, out}, turns);
        };
        if (const ChannelId in = hop(at, entry); in != kNoChannel) add(in, hop(network_[in].to, entry));
        if (const ChannelId in = are_new_ones_known ? kNoChannel : new_hop(at, entry); in != kNoChannel)
          add(in, new_hop(network_[in].to, entry));
      });
    }
  }

  // Only those of the traffic between hosts.
  void add_host_turns(routing::Turns& turns) const {
    std::vector<EntryMask> followed(states_.size());
    for (const SwitchIndex source : network_.sources()) {
      for_each_entry(proven_ & hosts_, [&](std::size_t entry) {
        for (ChannelId in = hop(source, entry);
             in != kNoChannel && (followed[network_[in].from] & bit_of(entry)) == 0;) {
          followed[network_[in].from] |= bit_of(entry);
          const ChannelId out = hop(network_[in].to, entry);
          if (out != kNoChannel) routing::add_turn(network_, {in, out}, turns);
          in = out;
        }
      });
    }
  }

  void add_cuts(const ChannelOrder& order, const std::vector<routing::PortSet>& strays, Round& cuts) {
    // Which VL a packet is on depends on its source, so there no mixture of old and new entries is safe.
    EntryMask unmixable = wanted_.vls > 1 ? proven_ : 0;
    for (const SwitchIndex at : network_.switches()) {
      for_each_entry(proven_ & ~unmixable, [&](std::size_t entry) {
        const ChannelId in = new_hop(at, entry);
        if (in != kNoChannel && !order.allows(in, new_hop(network_[in].to, entry)))
          unmixable |= bit_of(entry);
      });
    }
    // A turn is cut where its packets start on it, even if that entry is to come back as it was. The switch
    // at which they turn may carry other traffic.
    switches_.clear();
    for (const SwitchIndex at : network_.switches()) {
      State& state = states_[at];
      for_each_entry(state.pending, [&](std::size_t entry) {
        if (routing::contains(strays[at], old_port(at, entry))) state.cut |= bit_of(entry);
      });
      for_each_entry(proven_, [&](std::size_t entry) {
        const ChannelId in = hop(at, entry);
        if (in == kNoChannel) return;
        const bool is_unmixable = (unmixable & bit_of(entry)) != 0;
        if (is_unmixable ? is_pending(at, entry) : !order.allows(in, hop(network_[in].to, entry)))
          state.cut |= bit_of(entry);
      });
      state.pending |= state.cut;
      if (state.cut != 0) cuts.push_back({at, block_, state.pending, state.cut});
      if (state.pending != 0) switches_.push_back(at);
    }
  }

  void add_moves(const ChannelOrder& order, std::vector<Round>& moves) {
    for (std::size_t round = 0; !switches_.empty(); ++round) {
      if (moves.size() == round) moves.emplace_back();
      for (const BlockWrite& write : next_writes(order, round < kRoundsOfWholeBlocks)) {
        states_[write.at].pending = write.held_back;
        moves[round].push_back(write);
      }
      std::erase_if(switches_, [this](SwitchIndex at) { return states_[at].pending == 0; });
    }
  }

 private:
  struct State {
    EntryMask pending = 0;   // entries that have yet to change
    EntryMask cut = 0;       // entries that lead nowhere until they do
    EntryMask blocked = 0;   // entries whose old traffic, which still arrives, may not turn to the new port
    EntryMask in_place = 0;  // entries whose whole new route is known to be there
  };

  bool is_pending(SwitchIndex at, std::size_t entry) const {
    return (states_[at].pending & bit_of(entry)) != 0;
  }
  ChannelId new_hop(SwitchIndex at, std::size_t entry) const {
    return network_.out_of(at, tables_.new_ones[at][block_ * kLidsPerBlock + entry]);
  }
  PortNumber old_port(SwitchIndex at, std::size_t entry) const {
    const std::size_t lid = block_ * kLidsPerBlock + entry;
    return lid < tables_.old_ones[at].size() ? tables_.old_ones[at][lid] : kNoRoute;
  }
  // The one in force.
  ChannelId hop(SwitchIndex at, std::size_t entry) const {
    if (!is_pending(at, entry)) return new_hop(at, entry);
    return (states_[at].cut & bit_of(entry)) != 0 ? kNoChannel : network_.out_of(at, old_port(at, entry));
  }

  Round next_writes(const ChannelOrder& order, bool prefer_whole) {
    find_blocked_entries(order);
    // No packet is lost if an entry changes only once the rest of its new route is in place.
    Round writes = writes_where([&](ChannelId out, std::size_t entry) { return is_in_place(out, entry); });
    if (prefer_whole && std::ranges::count(writes, EntryMask{0}, &BlockWrite::held_back) != 0)
      std::erase_if(writes, [](const BlockWrite& write) { return write.held_back != 0; });
    // Where that waits for traffic that must first be led away, a legal turn onto an old route will do. Some
    // entry can always change so: the one that rises to the highest channel, or else leaves the lowest.
    if (writes.empty()) {
      writes = writes_where([&](ChannelId out, std::size_t entry) {
        return (proven_ & bit_of(entry)) != 0 && order.allows(out, hop(network_[out].to, entry));
      });
    }
    // Only routes that loop wait on each other, and the verifier passes none that anybody uses.
    if (writes.empty()) writes.push_back({switches_.front(), block_});
    return writes;
  }

  void find_blocked_entries(const ChannelOrder& order) {
    for (const SwitchIndex at : switches_) states_[at].blocked = 0;
    for (const SwitchIndex at : switches_) {
      for_each_entry(states_[at].pending & proven_, [&](std::size_t entry) {
        const ChannelId in = hop(at, entry);
        if (in != kNoChannel && !order.allows(in, new_hop(network_[in].to, entry)))
          states_[network_[in].to].blocked |= bit_of(entry);
      });
    }
  }

  template <class MayTake>
  Round writes_where(MayTake may_take) {
    Round writes;
    for (const SwitchIndex at : switches_) {
      EntryMask waiting = states_[at].pending;
      for_each_entry(waiting & ~states_[at].blocked, [&](std::size_t entry) {
        const ChannelId out = new_hop(at, entry);
        if (out == kNoChannel || may_take(out, entry)) waiting &= ~bit_of(entry);
      });
      if (waiting != states_[at].pending) writes.push_back({at, block_, waiting});
    }
    return writes;
  }

  bool is_in_place(ChannelId first, std::size_t entry) {
    std::size_t hops = 0;
    for (ChannelId id = first; id != kNoChannel; id = new_hop(network_[id].to, entry)) {
      if ((states_[network_[id].to].in_place & bit_of(entry)) != 0) break;
      if (is_pending(network_[id].to, entry) || ++hops > states_.size()) return false;
    }
    states_[network_[first].to].in_place |= bit_of(entry);
    return true;
  }

  const Network& network_;
  const routing::Routes& wanted_;
  const Tables& tables_;
  std::uint32_t block_;
  EntryMask hosts_;
  std::vector<SwitchIndex> switches_;  // that have entries yet to change
  std::vector<State> states_;          // by switch
  EntryMask proven_ = 0;               // only those that change anywhere
};

std::vector<ChangedBlock> find_changed_blocks(const std::vector<routing::SharedTable>& current,
                                              const routing::Routes& wanted) {
  std::vector<ChangedBlock> blocks(routing::table_length(*wanted.graph) / kLidsPerBlock);
  for (SwitchIndex at = 0; at < wanted.tables.size(); ++at) {
    for (const std::uint32_t number : routing::changed_blocks(*current[at], *wanted.tables[at])) {
      blocks[number].number = number;
      blocks[number].switches.push_back(at);
    }
  }
  const routing::RepairState& state = *wanted.repair_state;
  for (ChangedBlock& block : blocks) block.proven = state.turns ? ~EntryMask{0} : 0;
  for (const routing::Destination& each : state.network->destinations()) {
    ChangedBlock& block = blocks[each.lid.value / kLidsPerBlock];
    const EntryMask bit = bit_of(each.lid.value % kLidsPerBlock);
    if (each.is_host) block.hosts |= bit;
    if (!each.is_host && !state.scope.all_traffic) block.proven &= ~bit;
  }
  std::erase_if(blocks, [](const ChangedBlock& block) { return block.switches.empty(); });
  return blocks;
}

std::shared_ptr<const Network> with_drained_cables(const routing::Routes& routes) {
  if (!has_avoided_trunk(*routes.graph)) return routes.repair_state->network;
  return std::make_shared<const Network>(*routes.graph, Network::Cables::kAvoidedToo);
}

// The order of the new routes, with the drained cables last.
ChannelOrder order_of(const routing::RepairState& state, const Network& network) {
  const Network& needed = *state.network;
  std::vector<ChannelId> lowest_first;
  for (const ChannelId id : state.multicast.order.lowest_first())
    lowest_first.push_back(network.out_of(needed[id].from, needed[id].port));
  std::ranges::copy_if(network.channels(), std::back_inserter(lowest_first), [&](ChannelId id) {
    return needed.out_of(network[id].from, network[id].port) == kNoChannel;
  });
  return ChannelOrder::of(std::move(lowest_first));
}

// Bends `order` to allow the turns that are in use as well. False if some must be cut.
bool fit_order(const Tables& tables, const std::vector<ChangedBlock>& blocks,
               const std::vector<MftEntries>& trees, ChannelOrder& order) {
  const Network& network = tables.network;
  const routing::RepairState& state = *tables.wanted.repair_state;
  const auto keeps_to_order = [&](const ChangedBlock& block) {
    return BlockOrder(tables, block).keeps_to(order);
  };
  if ((blocks.empty() || state.scope.all_traffic) && std::ranges::all_of(blocks, keeps_to_order) &&
      trees_keep_to(network, order, trees))
    return true;

  const auto fit_to = [&](auto add_turns) {
    routing::Turns turns = *state.turns;
    add_tree_turns(network, trees, turns);
    for (const ChangedBlock& block : blocks) (BlockOrder(tables, block).*add_turns)(turns);
    order = sort_channels(network, turns, order);
    return allows_all(network, order, turns);
  };
  // If anything must be cut, it should be the few packets that switches send or receive.
  fit_to(&BlockOrder::add_host_turns);
  return fit_to(&BlockOrder::add_turns);
}

}  // namespace

Update order_update(const InForce& current, const routing::Routes& wanted, const std::stop_token& stop) {
  if (!wanted.repair_state) return {};
  const routing::RepairState& state = *wanted.repair_state;
  const std::vector<ChangedBlock> blocks = find_changed_blocks(current.tables, wanted);
  const std::shared_ptr<const Network> whole_network = with_drained_cables(wanted);
  const Network& network = *whole_network;
  const Tables tables(network, current, wanted);

  const auto is_empty = [](const routing::PortSet& ports) { return ports == routing::PortSet(); };
  bool needs_cuts = wanted.vls > 1 || !std::ranges::all_of(current.strays, is_empty);
  ChannelOrder order = state.turns ? order_of(state, network) : ChannelOrder::unrestricted(network);
  // On several VLs, the order is that of VL 0, and concerns only the trees.
  if (state.turns)
    needs_cuts |=
        !fit_order(tables, wanted.vls > 1 ? std::vector<ChangedBlock>() : blocks, current.trees, order);

  Update update;
  if (needs_cuts) update.trees = cut_to_fit(network, order, current.strays, current.trees);
  for (const ChangedBlock& block : blocks) {
    if (stop.stop_requested()) break;
    BlockOrder block_order(tables, block);
    if (needs_cuts) block_order.add_cuts(order, current.strays, update.cuts);
    block_order.add_moves(order, update.moves);
  }
  std::ranges::stable_sort(update.cuts, {}, &BlockWrite::at);
  for (Round& round : update.moves) std::ranges::stable_sort(round, {}, &BlockWrite::at);
  return update;
}

}  // namespace ibsmd::sm
