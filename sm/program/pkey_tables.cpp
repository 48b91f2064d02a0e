#include "sm/program/pkey_tables.hpp"

#include "sm/policy/pkey_placement.hpp"
#include "sm/policy/port_settings.hpp"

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

// An empty entry may have its membership bit set, and what lies beyond the table means nothing.
void put_block(PKeyTable& table, std::size_t block, const PKeyBlock& keys) {
  for (std::size_t at = 0; at < PKeyBlock::kEntries && block * PKeyBlock::kEntries + at < table.size();
       ++at) {
    table[block * PKeyBlock::kEntries + at] = partition_of(keys.at(at)) == PKey() ? PKey() : keys.at(at);
  }
}

}  // namespace

const PKeyTable* PKeyTables::last_seen(PortIndex port) const {
  if (!subnet_[port].pkeys) return nullptr;
  const auto doubtful = in_doubt_.find(port);
  return doubtful == in_doubt_.end() ? subnet_[port].pkeys.get() : doubtful->second.get();
}

Task<> PKeyTables::read(PortIndex port, const Grant& grant) {
  if (!fitness_.is_fit(port)) co_return doubt(port, grant);
  if (is_known(port)) co_return;
  PKeyTable table(pkey_capacity(subnet_, port));
  for (std::size_t block = 0; block < PKeyBlock::blocks_for(table.size()); ++block) {
    const auto reply = co_await context_.smps.get<PKeyBlock>(subnet_.target(port), modifier(port, block));
    if (!reply) {
      doubt(port, grant);
      co_return fail(port, reply);
    }
    put_block(table, block, reply.data);
  }
  remember(port, std::move(table));
}

Task<> PKeyTables::write(PortIndex port, PKeyTable table, const Grant& grant) {
  if (!is_known(port) || !fitness_.is_fit(port)) co_return doubt(port, grant);
  const std::shared_ptr<const PKeyTable> before = subnet_[port].pkeys;
  if (table == *before) co_return;
  PKeyTable echo(pkey_capacity(subnet_, port));
  for (std::size_t block = 0; block < PKeyBlock::blocks_for(echo.size()); ++block) {
    const PKeyBlock keys = block_of(table, block);
    if (keys == block_of(*before, block)) continue;
    const auto reply = co_await context_.smps.set(subnet_.target(port), modifier(port, block), keys);
    put_block(echo, block, reply.data);
    if (reply && block_of(echo, block) == keys) continue;
    doubt(port, grant);
    co_return reply ? fitness_.fail(port, "does not keep the P_Keys that it is given") : fail(port, reply);
  }
  remember(port, std::move(table));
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

// A switch that falls silent is left alone as a whole, not one port and one timeout at a time.
void PKeyTables::fail(PortIndex port, const vendor::SmpVerdict& verdict) {
  const bool is_silent = verdict.outcome == vendor::SmpOutcome::kSilent;
  fitness_.fail(is_silent ? subnet_.endport_of(port) : port, verdict);
}

std::uint32_t PKeyTables::modifier(PortIndex port, std::size_t block) const {
  return PKeyBlock::modifier(subnet_.node_of(port).is_switch() ? subnet_[port].number : 0, block);
}

std::shared_ptr<const PKeyTable> PKeyTables::share(PKeyTable table) {
  while (!table.empty() && table.back() == PKey()) table.pop_back();
  std::shared_ptr<const PKeyTable>& shared = shared_[table];
  if (!shared) shared = std::make_shared<const PKeyTable>(table);
  return shared;
}

}  // namespace ibsmd::sm
