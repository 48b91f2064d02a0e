#include "sm/routing/engines/lft_builder.hpp"

#include <algorithm>
#include <utility>

namespace ibsmd::routing {

LftBuilder::LftBuilder(const Graph& graph)
    : LftBuilder(graph, std::vector<SharedTable>(graph.switches.size())) {}

LftBuilder::LftBuilder(const Graph& graph, std::vector<SharedTable> inherited)
    : length_(table_length(graph)),
      tables_(std::move(inherited)),
      entries_(tables_.size()),
      writable_(tables_.size()) {
  for (SwitchIndex at = 0; at < tables_.size(); ++at) {
    if (tables_[at] && tables_[at]->size() == length_) {
      entries_[at] = tables_[at]->data();
    } else {
      own(at);
    }
  }
}

void LftBuilder::own(SwitchIndex at) {
  auto copy = std::make_shared<Table>(length_, kNoRoute);
  if (tables_[at]) std::copy_n(tables_[at]->begin(), std::min(length_, tables_[at]->size()), copy->begin());
  entries_[at] = writable_[at] = copy->data();
  tables_[at] = std::move(copy);
}

void LftBuilder::write(const Network& network, const Destination& destination, const Tree& tree) {
  for (const SwitchIndex at : network.switches()) {
    set(at, destination.lid, at == destination.home ? destination.port : network[tree[at]].port);
  }
}

void LftBuilder::read(const Network& network, const Destination& destination, Tree& tree) const {
  tree.resize(network.switch_count());
  for (const SwitchIndex at : network.switches()) tree[at] = network.out_of(at, port(at, destination.lid));
}

void LftBuilder::read_arriving(const Network& network, const Destination& destination, Tree& tree) const {
  read(network, destination, tree);
  tree[destination.home] = kNoChannel;
  // Each walk ends at a switch that this or an earlier walk has met, so no switch is passed twice.
  std::vector<SwitchIndex> met_from(tree.size(), kNoSwitch);
  for (const SwitchIndex start : network.switches()) {
    SwitchIndex end = start;
    for (; met_from[end] == kNoSwitch && tree[end] != kNoChannel; end = network[tree[end]].to)
      met_from[end] = start;
    const bool arrives = end == destination.home || (tree[end] != kNoChannel && met_from[end] != start);
    for (SwitchIndex at = start; !arrives && tree[at] != kNoChannel;)
      at = network[std::exchange(tree[at], kNoChannel)].to;
  }
}

void LftBuilder::cut_loops(const Network& network, Lid lid) {
  std::vector<SwitchIndex> met_from(network.switch_count(), kNoSwitch);
  for (const SwitchIndex start : network.switches()) {
    for (SwitchIndex at = start; met_from[at] == kNoSwitch;) {
      met_from[at] = start;
      const ChannelId out = network.out_of(at, port(at, lid));
      if (out == kNoChannel) break;
      if (met_from[network[out].to] == start) set(at, lid, kNoRoute);
      at = network[out].to;
    }
  }
}

void BatchWriter::write(const Destination& destination, const Tree& tree) {
  const std::size_t count = tree.size();
  ports_.resize(ports_.size() + count);
  // Plain pointers, because the compiler must assume that writing a byte changes any vector.
  PortNumber* const ports = &ports_[ports_.size() - count];
  const ChannelId* const hops = tree.data();
  const PortNumber* const port_of = network_.ports().data();
  for (std::size_t at = 0; at < count; ++at)
    ports[at] = hops[at] == kNoChannel ? destination.port : port_of[hops[at]];
  lids_.push_back(destination.lid);
  if (lids_.size() == 2 * kLidsPerBlock) flush();
}

void BatchWriter::flush() {
  const std::size_t count = network_.switch_count();
  const std::span<const Lid> lids = lids_;
  for (SwitchIndex at = 0; at < count && !lids.empty(); ++at) {
    const PortNumber* const ports = &ports_[at];
    PortNumber* const entries = lfts_.edit(at);
    for (std::size_t i = 0; i < lids.size(); ++i) entries[lids[i].value] = ports[i * count];
  }
  lids_.clear();
  ports_.clear();
}

}  // namespace ibsmd::routing
