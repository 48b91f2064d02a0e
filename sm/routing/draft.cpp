#include "sm/routing/draft.hpp"

#include <algorithm>

namespace ibsmd::routing {

Draft::Draft(const Graph& graph) : Draft(graph, std::vector<SharedTable>(graph.switches.size())) {}

Draft::Draft(const Graph& graph, std::vector<SharedTable> inherited)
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

void Draft::own(SwitchIndex at) {
  auto copy = std::make_shared<Table>(length_, kNoRoute);
  if (tables_[at]) std::copy_n(tables_[at]->begin(), std::min(length_, tables_[at]->size()), copy->begin());
  entries_[at] = writable_[at] = copy->data();
  tables_[at] = std::move(copy);
}

void Draft::write(const Network& network, const Destination& destination, const Tree& tree) {
  for (const SwitchIndex at : network.switches()) {
    set(at, destination.lid, at == destination.home ? destination.port : network[tree[at]].port);
  }
}

void Draft::read(const Network& network, const Destination& destination, Tree& tree) const {
  tree.resize(network.switch_count());
  for (const SwitchIndex at : network.switches()) tree[at] = network.out_of(at, port(at, destination.lid));
}

}  // namespace ibsmd::routing
