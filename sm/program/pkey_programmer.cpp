#include "sm/program/pkey_programmer.hpp"

#include "sm/policy/pkey_placement.hpp"
#include "sm/policy/port_settings.hpp"

namespace ibsmd::sm {
namespace {

using vendor::Task;
using wire::PKeyBlock;

std::size_t blocks_for(std::size_t keys) { return (keys + PKeyBlock::kEntries - 1) / PKeyBlock::kEntries; }

PKeyBlock block_of(const PKeyTable& table, std::size_t block) {
  PKeyBlock keys;
  for (std::size_t at = 0; at < PKeyBlock::kEntries && block * PKeyBlock::kEntries + at < table.size(); ++at) {
    keys.put(at, table[block * PKeyBlock::kEntries + at]);
  }
  return keys;
}

}  // namespace

Task<> PKeyProgrammer::program() {
  const auto program_one = [this](PortIndex endport) { return program_endport(endport); };
  co_await context_.across_devices(subnet_.endports(), program_one);
  std::erase_if(tables_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

Task<> PKeyProgrammer::program_endport(PortIndex endport) {
  static const std::vector<PKey> wanted{kDefaultPKey};
  co_await program_port(endport, wanted);
  const PortIndex facing = subnet_[endport].peer;
  if (facing != kNoPort && is_edge_port(subnet_, facing)) co_await program_port(facing, wanted);
}

Task<> PKeyProgrammer::program_port(PortIndex port, const std::vector<PKey>& wanted) {
  const std::size_t capacity = pkey_capacity(subnet_, port);
  if (capacity == 0) {
    // An endport with no table behaves as a full member of the default partition.
    if (subnet_[port].is_endport()) remember(port, {kDefaultPKey});
    co_return;
  }
  if (subnet_[port].pkeys && *subnet_[port].pkeys == wanted) co_return;
  if (!fitness_.is_fit(port)) co_return;
  if (!subnet_[port].pkeys) {
    if (const bool was_read = co_await read_table(port); !was_read) co_return;
  }

  PKeyPlacement placement = place_pkeys(*subnet_[port].pkeys, wanted, capacity);
  if (!placement.left_out.empty()) {
    context_.problems.note(fmt::format(
        "{} has room for {} P_Keys but needs {}, so {}; put it in fewer partitions", subnet_.name(port), capacity,
        wanted.size(),
        subnet_[port].is_endport() ? fmt::format("it is left out of partition {}", partition_of(placement.left_out[0]))
                                   : "it does not enforce partitions"));
  }
  co_await write_table(port, std::move(placement.table));
}

Task<bool> PKeyProgrammer::read_table(PortIndex port) {
  const std::size_t capacity = pkey_capacity(subnet_, port);
  PKeyTable table;
  for (std::size_t block = 0; block < blocks_for(capacity); ++block) {
    const auto reply = co_await context_.smps.get<PKeyBlock>(subnet_.target(port), modifier(port, block));
    if (!reply) {
      fitness_.fail(port, reply);
      co_return false;
    }
    for (std::size_t at = 0; at < PKeyBlock::kEntries && table.size() < capacity; ++at) {
      table.push_back(partition_of(reply.data.at(at)) == PKey() ? PKey() : reply.data.at(at));
    }
  }
  while (!table.empty() && table.back() == PKey()) table.pop_back();
  remember(port, std::move(table));
  co_return true;
}

Task<> PKeyProgrammer::write_table(PortIndex port, PKeyTable table) {
  const std::shared_ptr<const PKeyTable> before = subnet_[port].pkeys;
  for (std::size_t block = 0; block < blocks_for(std::max(table.size(), before->size())); ++block) {
    const PKeyBlock keys = block_of(table, block);
    if (keys == block_of(*before, block)) continue;
    const auto reply = co_await context_.smps.set(subnet_.target(port), modifier(port, block), keys);
    if (!reply) {
      subnet_[port].pkeys = nullptr;
      co_return fitness_.fail(port, reply);
    }
  }
  remember(port, std::move(table));
}

std::uint32_t PKeyProgrammer::modifier(PortIndex port, std::size_t block) const {
  return PKeyBlock::modifier(subnet_.node_of(port).is_switch() ? subnet_[port].number : 0, block);
}

void PKeyProgrammer::remember(PortIndex port, PKeyTable table) {
  std::shared_ptr<const PKeyTable>& shared = tables_[table];
  if (!shared) shared = std::make_shared<const PKeyTable>(std::move(table));
  subnet_[port].pkeys = shared;
}

}  // namespace ibsmd::sm
