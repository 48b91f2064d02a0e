#include "sa/alias_keeper.hpp"

#include "vendor/log.hpp"
#include "vendor/vl15_queue.hpp"

namespace ibsmd::sa {

void AliasKeeper::follow() {
  const sm::View& view = *context_.view;
  for (const auto& [block, incarnation] : written_to_) {
    const auto port = view.find_endport(block.first);
    if (port && view.subnet().node_of(*port).incarnation != incarnation) write_soon(block);
  }
}

void AliasKeeper::put(AliasSlot slot, Guid alias) {
  context_.aliases.put(slot, alias);
  const Block block{slot.port, slot.block()};
  written_to_[block] = 0;
  if (context_.view) write_soon(block);
}

// Another master may write to the ports before this one returns.
void AliasKeeper::stop() {
  writing_ = {};
  stale_.clear();
  for (auto& entry : written_to_) entry.second = 0;
}

void AliasKeeper::write_soon(Block block) {
  stale_.insert(block);
  if (!writing_.running()) writing_ = write_stale_blocks();
}

vendor::Task<> AliasKeeper::write_stale_blocks() {
  // One request may change several slots of a block.
  co_await vendor::Delay(context_.reactor);
  while (!stale_.empty()) {
    const Block block = stale_.extract(stale_.begin()).value();
    const std::shared_ptr<const sm::View> view = context_.view;
    const auto port = view->find_endport(block.first);
    if (!port) continue;
    const vendor::SmpTarget target = view->subnet().target(*port);
    const wire::GuidBlock guids = context_.aliases.block(block.first, block.second);
    const auto reply = co_await context_.smps.set(target, static_cast<std::uint32_t>(block.second), guids);
    if (!reply) {
      context_.log.warn("{} {}; its alias GUIDs will be written again after the next sweep",
                        view->subnet().name(*port), reply.complaint());
    } else if (!stale_.contains(block)) {
      written_to_[block] = view->subnet().node_of(*port).incarnation;
    }
  }
}

}  // namespace ibsmd::sa
