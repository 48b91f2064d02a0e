#pragma once

#include <functional>
#include <set>
#include <span>

#include "sm/program/adaptive_routing.hpp"
#include "sm/program/programmer.hpp"
#include "sm/program/routing_graph.hpp"
#include "sm/program/update_order.hpp"

namespace ibsmd::sm {

// Knows what is in each switch's forwarding table, and sends the difference to what is wanted.
class LftProgrammer final : public Audited {
 public:
  LftProgrammer(Context& context, Quarantine& quarantine)
      : context_(context), subnet_(context.subnet), quarantine_(quarantine) {}

  // Reads the tables that it does not know: those of switches that another SM, or an earlier run, has set.
  vendor::Task<> read_unknown_tables(std::vector<NodeIndex> switches);
  // What the switches hold, in the order given. A table that is not known counts as empty.
  std::vector<routing::SharedTable> tables_of(const std::vector<NodeIndex>& switches) const;

  // The switches whose tables were read while adaptive routing was on, or may have been. What was read counts
  // as their routes, but each block of it is written once all the same.
  std::vector<AdaptiveSwitch> adaptive_switches() const;

  // Whether it has an Active link to another switch.
  bool carries_transit(NodeIndex node) const;
  // What can be written of the routes while our own switch, which cannot be left out, takes no Sets.
  std::shared_ptr<const routing::Routes> without_ways_into_stuck_switch(
      const RoutableSubnet& routable, std::shared_ptr<const routing::Routes> routes) const;
  // Makes room for `routes` in every table. Then programs the switches that no traffic passes through yet, in
  // any order, and returns them.
  vendor::Task<std::vector<NodeIndex>> fill_idle_switches(const RoutableSubnet& routable,
                                                          const routing::Routes& routes);
  // The rest are programmed in three steps. `trees` is what their multicast tables hold.
  vendor::Task<Update> plan_update(const RoutableSubnet& routable, const routing::Routes& routes,
                                   std::vector<MftEntries> trees);
  vendor::Task<> cut(const RoutableSubnet& routable, const routing::Routes& routes, const Round& cuts);
  // Returns false if it stopped half-way, because a switch failed or `is_superseded` said so; what it has
  // sent by then is remembered.
  vendor::Task<bool> reroute(const RoutableSubnet& routable, std::shared_ptr<const routing::Routes> routes,
                             const std::vector<Round>& moves, std::function<bool()> is_superseded);

  std::vector<ExpectedTable> expected_at(NodeIndex node) const override;
  std::uint64_t blocks_sent() const { return blocks_sent_; }

 private:
  struct Acknowledged {
    routing::SharedTable table;
    routing::SharedTable before_failure;              // of a Set, which has made `table` unknown
    std::optional<AdaptiveRouting> adaptive_routing;  // nothing until the table has first been read
    std::set<std::uint32_t> doubted_blocks;           // read under adaptive routing, and not written since
    std::optional<std::uint8_t> ignored_life_time;
  };

  routing::SharedTable known_table(NodeIndex node) const;
  void remember(NodeIndex node, routing::SharedTable table) { acknowledged_[node].table = std::move(table); }
  vendor::Task<> read_table(NodeIndex node);
  vendor::Task<> read_block(NodeIndex node, const vendor::SmpTarget& target, std::size_t block,
                            routing::Table& table);
  Lid top_of(NodeIndex node) const { return subnet_[node].switch_info[wire::SwitchInfo::kLinearTop]; }
  vendor::Task<> raise_tops(std::vector<NodeIndex> switches, Lid top);
  vendor::Task<> raise_top(NodeIndex node, Lid top);
  vendor::Task<bool> write_doubted_tables(std::vector<NodeIndex> switches,
                                          std::function<bool()> is_superseded);
  vendor::Task<> write_doubted_blocks(NodeIndex node);
  vendor::Task<> fill_switch(NodeIndex node, routing::SharedTable wanted, Lid top);
  vendor::Task<> write_blocks(NodeIndex node, const routing::Table& wanted,
                              std::span<const BlockWrite> writes);
  vendor::Task<> write_block(NodeIndex node, const vendor::SmpTarget& target, const routing::Table& wanted,
                             BlockWrite write);
  vendor::Task<> write_switch_info(NodeIndex node, Lid top);
  void remember_partial_update(const RoutableSubnet& routable, const routing::Routes& routes,
                               const std::vector<std::span<const BlockWrite>>& sent);

  Context& context_;
  Subnet& subnet_;
  Quarantine& quarantine_;
  PerIncarnation<NodeIndex, Acknowledged> acknowledged_{subnet_};
  std::uint64_t blocks_sent_ = 0;
};

}  // namespace ibsmd::sm
