#include "sa/alias_keeper.hpp"
#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::GuidInfoRecord;
using wire::GuidBlock;
using wire::Status;

std::size_t capacity_of(const sm::Port& port) { return port.info[wire::PortInfo::kGuidCap]; }

Record record_of(const sm::Port& port, std::uint8_t block, const GuidBlock& guids) {
  return Record().set(Record::kLid, port.lid).set(Record::kBlock, block).set(Record::kGuids, guids);
}

// The slots that a Set or Delete names, or the status that refuses it.
struct Target {
  Status status = Status::kOk;
  const sm::Port* port = nullptr;
  std::uint8_t block = 0;
  std::vector<AliasSlot> slots;
};

Target target_of(const Query& query) {
  if (!query.has(Record::kLid, Record::kBlock)) return {Status::kInsufficientComponents};
  const auto index = query.view().find_endport(*query.given(Record::kLid));
  if (!index || query.subnet().is_virtual(*index) || !query.can_see(*index)) return {Status::kNoRecords};
  Target target{.port = &query.subnet()[*index], .block = *query.given(Record::kBlock)};
  if (target.port != &query.sender() && !query.trusted()) return {Status::kDenied};
  if (target.block >= GuidBlock::blocks_for(capacity_of(*target.port))) return {Status::kNoRecords};
  for (std::size_t entry = 0; entry < GuidBlock::kEntries; ++entry) {
    if ((query.mask() & Record::slot_mask(entry)) == 0) continue;
    const AliasSlot slot{target.port->guid, target.block * GuidBlock::kEntries + entry};
    if (slot.index == 0) return {Status::kRequestInvalid};
    if (slot.index < capacity_of(*target.port)) target.slots.push_back(slot);
  }
  return target;
}

bool is_in_a_group(const Context& context, AliasSlot slot) {
  const auto memberships = context.groups.memberships(slot.port);
  return std::ranges::count(memberships, context.aliases.at(slot), &sm::multicast::Membership::guid) != 0;
}

// The same slot gets the same GUID each time, unless that is taken.
Guid invent_guid(const Query& query, AliasSlot slot) {
  constexpr std::uint64_t kOpenFabricsPrefix = 0x0014'0500'0000'0000;
  for (auto number = static_cast<std::uint32_t>(slot.port.value << 8 | slot.index);; ++number) {
    const Guid guid(kOpenFabricsPrefix | number);
    if (!query.subnet().find_endport(guid) && !query.context().aliases.find(guid)) return guid;
  }
}

// False if the GUID is another's, or the slot's old one is still in use.
bool grant(const Query& query, AliasSlot slot, Guid wanted) {
  const Aliases& aliases = query.context().aliases;
  if (aliases.at(slot) != Guid() && (wanted == Guid() || wanted == aliases.at(slot))) return true;
  if (wanted == Guid()) wanted = invent_guid(query, slot);
  if (query.find_endport(wanted) || is_in_a_group(query.context(), slot)) return false;
  // Its last holder has left the fabric, as when a virtual machine moves off a dead host.
  if (const auto abandoned = aliases.find(wanted)) query.keepers().aliases.put(*abandoned, Guid());
  query.keepers().aliases.put(slot, wanted);
  return true;
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex index : endports) {
    const sm::Port& port = query.subnet()[index];
    for (const std::uint8_t block : query.numbers(Record::kBlock, GuidBlock::blocks_for(capacity_of(port)))) {
      auto guids = co_await query.read<GuidBlock>(index, block);
      if (!guids) continue;
      // An alias counts from when it is granted, which is a little before the port has it.
      const GuidBlock granted = query.context().aliases.block(port.guid, block);
      for (std::size_t entry = 0; entry < GuidBlock::kEntries; ++entry) {
        if (granted.at(entry) != Guid()) guids->put(entry, granted.at(entry));
      }
      co_await query.offer(record_of(port, block, *guids));
    }
  }
  co_return Status::kOk;
}

template <>
Answer set_record<Record>(Query& query) {
  const Target target = target_of(query);
  if (target.status != Status::kOk) co_return target.status;
  const GuidBlock wanted = query.asked<Record>()[Record::kGuids];
  GuidBlock guids = query.context().aliases.block(target.port->guid, target.block);
  for (const AliasSlot slot : target.slots) {
    const std::size_t entry = slot.index % GuidBlock::kEntries;
    guids.put(entry, grant(query, slot, wanted.at(entry)) ? query.context().aliases.at(slot) : Guid());
  }
  query.add(record_of(*target.port, target.block, guids));
  co_return Status::kOk;
}

template <>
Answer delete_record<Record>(Query& query) {
  const Target target = target_of(query);
  if (target.status != Status::kOk) co_return target.status;
  for (const AliasSlot slot : target.slots) {
    if (is_in_a_group(query.context(), slot)) co_return Status::kDenied;
  }
  for (const AliasSlot slot : target.slots) query.keepers().aliases.put(slot, Guid());
  query.add(
      record_of(*target.port, target.block, query.context().aliases.block(target.port->guid, target.block)));
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
