#include "sa/state/aliases.hpp"

namespace ibsmd::sa {

Guid Aliases::at(AliasSlot slot) const {
  const auto found = by_slot_.find(slot);
  return found == by_slot_.end() ? Guid() : found->second;
}

std::optional<AliasSlot> Aliases::find(Guid alias) const {
  const auto found = by_alias_.find(alias);
  return found == by_alias_.end() ? std::nullopt : std::optional(found->second);
}

wire::GuidBlock Aliases::block(Guid port, std::size_t number) const {
  wire::GuidBlock guids;
  for (std::size_t entry = 0; entry < wire::GuidBlock::kEntries; ++entry) {
    const std::size_t index = number * wire::GuidBlock::kEntries + entry;
    guids.put(entry, index == 0 ? port : at({port, index}));
  }
  return guids;
}

void Aliases::put(AliasSlot slot, Guid alias) {
  ++revision_;
  if (const auto old = by_slot_.extract(slot)) by_alias_.erase(old.mapped());
  if (alias == Guid()) return;
  by_slot_.emplace(slot, alias);
  by_alias_.emplace(alias, slot);
}

}  // namespace ibsmd::sa
