#include "sm/program/pkey_tables.hpp"

#include "sm/policy/pkey_placement.hpp"

namespace ibsmd::sm {
namespace {

using vendor::Task;
using wire::PKeyBlock;

PKeyBlock block_of(const PKeyTable& table, std::size_t block) {
  PKeyBlock keys;
  for (std::size_t at = 0; at < PKeyBlock::kEntries && block * PKeyBlock::kEntries + at < table.size();
       ++at) {
    keys.put(at, table[block * PKeyBlock::kEntries + at]);
  }
  return keys;
}

}  // namespace

const PKeyTable* PKeyTables::last_seen(PortIndex port) const {
  if (!subnet_[port].pkeys) return nullptr;
  const auto doubtful = in_doubt_.find(port);
  return doubtful == in_doubt_.end() ? subnet_[port].pkeys.get() : doubtful->second.get();
}

Task<> PKeyTables::read(PortIndex port, const Grant& grant) {
  if (!quarantine_.may_read(port)) co_return doubt(port, grant);
  if (is_known(port)) co_return;
  PKeyTable table;
  for (std::size_t block = 0; block < PKeyBlock::blocks_for(subnet_.pkey_capacity(port)); ++block) {
    const auto reply =
        co_await context_.smps.get<PKeyBlock>(subnet_.target(port), subnet_.pkey_modifier(port, block));
    if (!reply) {
      doubt(port, grant);
      co_return quarantine_.fail(port, reply);
    }
    const PKeyBlock keys = meaning_of(port, block, reply.data);
    for (std::size_t at = 0; at < PKeyBlock::kEntries; ++at) table.push_back(keys.at(at));
  }
  remember(port, std::move(table));
}

Task<> PKeyTables::write(PortIndex port, PKeyTable table, const Grant& grant) {
  if (!is_known(port) || !quarantine_.admits(port)) co_return doubt(port, grant);
  const std::shared_ptr<const PKeyTable> before = subnet_[port].pkeys;
  if (table == *before) co_return;
  for (std::size_t block = 0; block < PKeyBlock::blocks_for(subnet_.pkey_capacity(port)); ++block) {
    const PKeyBlock keys = block_of(table, block);
    if (keys == block_of(*before, block)) continue;
    const auto reply =
        co_await context_.smps.set(subnet_.target(port), subnet_.pkey_modifier(port, block), keys);
    if (reply && meaning_of(port, block, reply.data) == keys) continue;
    doubt(port, grant);
    co_return reply ? quarantine_.fail(port, "does not keep the P_Keys that it is given")
                    : quarantine_.fail(port, reply);
  }
  remember(port, std::move(table));
}

std::vector<ExpectedTable> PKeyTables::expected_at(NodeIndex node) const {
  std::vector<ExpectedTable> tables;
  for (const PortIndex port : subnet_.ports_with_hosts(node)) {
    if (!is_known(port)) continue;
    const auto is_sound = [this, port, keys = subnet_[port].pkeys](std::size_t block,
                                                                   const wire::SmpData& reply) {
      return meaning_of(port, block, PKeyBlock::from(reply.bytes)) == block_of(*keys, block);
    };
    tables.push_back({"the P_Key table of " + subnet_.name(port), port, PKeyBlock::kAttribute,
                      PKeyBlock::blocks_for(subnet_.pkey_capacity(port)),
                      [this, port](std::size_t block) { return subnet_.pkey_modifier(port, block); },
                      is_sound});
  }
  return tables;
}

// An empty entry may have its membership bit set, and what lies beyond the table means nothing.
PKeyBlock PKeyTables::meaning_of(PortIndex port, std::size_t block, PKeyBlock reply) const {
  for (std::size_t at = 0; at < PKeyBlock::kEntries; ++at) {
    const bool is_beyond = block * PKeyBlock::kEntries + at >= subnet_.pkey_capacity(port);
    if (is_beyond || partition_of(reply.at(at)) == PKey()) reply.put(at, PKey());
  }
  return reply;
}

void PKeyTables::remember(PortIndex port, PKeyTable table) {
  in_doubt_.erase(port);
  subnet_[port].pkeys = share(std::move(table));
}

void PKeyTables::drop_unused() {
  std::erase_if(in_doubt_, [this](const auto& entry) { return !subnet_[entry.first].pkeys; });
  std::erase_if(shared_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

void PKeyTables::doubt(PortIndex port, const Grant& grant) {
  if (!subnet_[port].pkeys) return;
  const PKeyTable& held = *in_doubt_.try_emplace(port, subnet_[port].pkeys).first->second;
  subnet_[port].pkeys = share(cut_down(held, grant.keys));
}

std::shared_ptr<const PKeyTable> PKeyTables::share(PKeyTable table) {
  while (!table.empty() && table.back() == PKey()) table.pop_back();
  std::shared_ptr<const PKeyTable>& shared = shared_[table];
  if (!shared) shared = std::make_shared<const PKeyTable>(table);
  return shared;
}

}  // namespace ibsmd::sm
