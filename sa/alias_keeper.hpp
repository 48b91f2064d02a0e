#pragma once

#include <set>

#include "sa/context.hpp"
#include "vendor/task.hpp"

namespace ibsmd::sa {

// Makes the SA's changes to alias GUIDs, and writes them to their ports, one SMP at a time.
class AliasKeeper {
 public:
  explicit AliasKeeper(Context& context) : context_(context) {}

  // Writes again to the ports that have restarted, or that failed the last time.
  void follow();
  // As Aliases::put.
  void put(AliasSlot slot, Guid alias);
  void stop();

 private:
  using Block = std::pair<Guid, std::size_t>;

  void write_soon(Block block);
  vendor::Task<> write_stale_blocks();

  Context& context_;
  // Each block that has held an alias, and the incarnation of its node that has it, or zero.
  std::map<Block, std::uint32_t> written_to_;
  std::set<Block> stale_;
  vendor::Task<> writing_;
};

}  // namespace ibsmd::sa
