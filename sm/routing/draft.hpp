#pragma once

#include <vector>

#include "sm/routing/channel_order.hpp"
#include "sm/routing/routes.hpp"

namespace ibsmd::routing {

// Tables being written. One that it inherits is copied when the first of its entries changes.
class Draft {
 public:
  explicit Draft(const Graph& graph);
  // `inherited` is by switch; a null table starts empty, and one of another length is cut or padded.
  Draft(const Graph& graph, std::vector<SharedTable> inherited);

  PortNumber port(SwitchIndex at, Lid lid) const { return entries_[at][lid.value]; }
  const Table& table(SwitchIndex at) const { return *tables_[at]; }
  const std::vector<SharedTable>& tables() const { return tables_; }

  void set(SwitchIndex at, Lid lid, PortNumber port) {
    if (writable_[at] == nullptr) {
      if (entries_[at][lid.value] == port) return;
      own(at);
    }
    writable_[at][lid.value] = port;
  }

  void write(const Network& network, const Destination& destination, const Tree& tree);
  void read(const Network& network, const Destination& destination, Tree& tree) const;

 private:
  void own(SwitchIndex at);

  std::size_t length_;
  std::vector<SharedTable> tables_;
  std::vector<const PortNumber*> entries_;
  std::vector<PortNumber*> writable_;  // null while the table is shared
};

}  // namespace ibsmd::routing
