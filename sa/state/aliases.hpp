#pragma once

#include <map>
#include <optional>

#include "vendor/wire/attributes.hpp"

namespace ibsmd::sa {

// A place in a port's GUID table. Index 0 holds the base GUID and is never an alias.
struct AliasSlot {
  Guid port;
  std::size_t index = 0;

  std::size_t block() const { return index / wire::GuidBlock::kEntries; }
  friend auto operator<=>(const AliasSlot&, const AliasSlot&) = default;
};

// The further GUIDs of ports, such as those of virtual functions.
class Aliases {
 public:
  const std::map<AliasSlot, Guid>& all() const { return by_slot_; }
  // Zero if the slot is empty.
  Guid at(AliasSlot slot) const;
  std::optional<AliasSlot> find(Guid alias) const;
  // One block of the port's table, as it should be.
  wire::GuidBlock block(Guid port, std::size_t number) const;

  // An alias of zero empties the slot; any other must be unused. Every change passes through here.
  void put(AliasSlot slot, Guid alias);
  // Changes with every put().
  std::uint64_t revision() const { return revision_; }

 private:
  std::uint64_t revision_ = 0;
  std::map<AliasSlot, Guid> by_slot_;
  std::map<Guid, AliasSlot> by_alias_;
};

}  // namespace ibsmd::sa
