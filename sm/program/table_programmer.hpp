#pragma once

#include <functional>
#include <span>

#include "sm/program/routing_graph.hpp"
#include "sm/program/update_order.hpp"

namespace ibsmd::sm {

// Knows what is in each switch's forwarding table, and sends the difference to what is wanted.
class TableProgrammer {
 public:
  TableProgrammer(Context& context, Fitness& fitness)
      : context_(context), subnet_(context.subnet), fitness_(fitness) {}

  // Reads the tables that it does not know: those of switches that another SM, or an earlier run, has set.
  vendor::Task<> read_unknown_tables(std::vector<NodeIndex> switches);
  // What the switches hold, in the order given. A table that is not known counts as empty.
  std::vector<routing::SharedTable> tables_of(const std::vector<NodeIndex>& switches) const;

  // Whether it has an Active link to another switch.
  bool carries_transit(NodeIndex node) const;
  // Programs the switches that no traffic passes through yet, in any order, and returns them.
  vendor::Task<std::vector<NodeIndex>> fill_idle_switches(const RoutableSubnet& routable,
                                                          const routing::Routes& routes);
  // Programs the rest, in an order that forms no loop. Returns false if it stopped half-way, because a
  // switch failed or `is_superseded` said so; what it has sent by then is remembered.
  vendor::Task<bool> reroute(const RoutableSubnet& routable, std::shared_ptr<const routing::Routes> routes,
                             std::function<bool()> is_superseded);

  std::uint64_t blocks_sent() const { return blocks_sent_; }

 private:
  struct Acknowledged {
    std::uint32_t incarnation = 0;
    routing::SharedTable table;
  };

  routing::SharedTable known_table(NodeIndex node) const;
  void remember(NodeIndex node, routing::SharedTable table);
  vendor::Task<> read_table(NodeIndex node);
  vendor::Task<> read_block(NodeIndex node, const vendor::SmpTarget& target, std::size_t block,
                            routing::Table& table);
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
  Fitness& fitness_;
  std::vector<Acknowledged> acknowledged_;  // by node
  std::uint64_t blocks_sent_ = 0;
};

}  // namespace ibsmd::sm
