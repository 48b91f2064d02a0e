#pragma once

#include <vector>

#include "sm/routing/engines/channel_order.hpp"
#include "sm/routing/routes.hpp"

namespace ibsmd::routing {

// Tables being written. One that it inherits is copied when the first of its entries changes.
class LftBuilder {
 public:
  explicit LftBuilder(const Graph& graph);
  // `inherited` is by switch; a null table starts empty, and one of another length is cut or padded.
  LftBuilder(const Graph& graph, std::vector<SharedTable> inherited);

  PortNumber port(SwitchIndex at, Lid lid) const { return entries_[at][lid.value]; }
  const std::vector<SharedTable>& tables() const { return tables_; }

  void set(SwitchIndex at, Lid lid, PortNumber port) {
    if (entries_[at][lid.value] != port) edit(at)[lid.value] = port;
  }

  // The entries of one switch, for writing many at once.
  PortNumber* edit(SwitchIndex at) {
    if (writable_[at] == nullptr) own(at);
    return writable_[at];
  }

  void write(const Network& network, const Destination& destination, const Tree& tree);
  void read(const Network& network, const Destination& destination, Tree& tree) const;
  // For tables that may have holes or loops: a switch whose route misses the destination's home gets
  // kNoChannel.
  void read_arriving(const Network& network, const Destination& destination, Tree& tree) const;
  // Takes out one entry of each circle that packets for `lid` could go round.
  void cut_loops(const Network& network, Lid lid);

 private:
  void own(SwitchIndex at);

  std::size_t length_;
  std::vector<SharedTable> tables_;
  std::vector<const PortNumber*> entries_;
  std::vector<PortNumber*> writable_;  // null while the table is shared
};

// Writes trees to the LFTs in batches. A tree alone has one byte for each table, and so would touch as many
// pages of memory as there are switches.
class BatchWriter {
 public:
  BatchWriter(const Network& network, LftBuilder& lfts) : network_(network), lfts_(lfts) {}

  void write(const Destination& destination, const Tree& tree);
  // Until this is called, the LFTs may lack what was written.
  void flush();

 private:
  const Network& network_;
  LftBuilder& lfts_;
  std::vector<Lid> lids_;
  std::vector<PortNumber> ports_;  // by place in `lids_`, then by switch
};

}  // namespace ibsmd::routing
