#include "daemon/ha/mirror/foreign_master.hpp"

#include "daemon/ha/chunks.hpp"

namespace ibsmd::daemon {
namespace {

// A table's records, as they came.
class ForeignTable {
 public:
  explicit ForeignTable(std::optional<vendor::Message> reply) : reply_(std::move(reply)) {}

  explicit operator bool() const {
    return reply_ && reply_->length >= wire::Sa::kHeaderSize &&
           reply_->mad[wire::Mad::kStatus] == wire::Status::kOk;
  }

  template <class Record>
  std::vector<Record> records() const {
    std::vector<Record> all;
    const std::size_t stride = std::size_t{reply_->mad[wire::Sa::kRecordWords]} * 8;
    const ByteView bytes = reply_->bytes();
    for (std::size_t at = wire::Sa::kHeaderSize; stride != 0 && at + stride <= bytes.size(); at += stride) {
      all.push_back(Record::from(bytes.subspan(at, stride)));
    }
    return all;
  }

 private:
  std::optional<vendor::Message> reply_;
};

// The master names ports by LID or by alias; the archive, by their base GUID.
struct PortNames {
  std::map<Lid, Guid> by_lid;
  sa::Aliases aliases;

  Guid base_of(Guid guid) const {
    const auto slot = aliases.find(guid);
    return slot ? slot->port : guid;
  }
};

void copy_nodes(const ForeignTable& table, PortNames& names, Archive& archive) {
  sm::GuidToLid guid_to_lid;
  for (const auto& record : table.records<wire::NodeRecord>()) {
    const Guid guid = record[wire::NodeRecord::kInfo][wire::NodeInfo::kPortGuid];
    if (names.by_lid.emplace(record[wire::NodeRecord::kLid], guid).second)
      guid_to_lid[guid] = record[wire::NodeRecord::kLid];
  }
  archive.put({ChunkKind::kLids}, encode_lids(guid_to_lid));
}

void copy_aliases(const ForeignTable& table, PortNames& names, Archive& archive) {
  using Record = wire::GuidInfoRecord;
  for (const Record& record : table.records<Record>()) {
    const auto port = names.by_lid.find(record[Record::kLid]);
    for (std::size_t at = 0; port != names.by_lid.end() && at < wire::GuidBlock::kEntries; ++at) {
      const sa::AliasSlot slot{port->second, record[Record::kBlock] * wire::GuidBlock::kEntries + at};
      const Guid alias = record[Record::kGuids].at(at);
      if (slot.index != 0 && alias != Guid() && !names.aliases.find(alias)) names.aliases.put(slot, alias);
    }
  }
  archive.put({ChunkKind::kAliases}, encode_aliases(names.aliases));
}

void copy_groups(const ForeignTable& table, const PortNames& names, Archive& archive) {
  using Record = wire::McMemberRecord;
  std::map<Lid, sm::multicast::Group> groups;
  for (const Record& record : table.records<Record>()) {
    if (!is_multicast(record[Record::kMlid])) continue;
    const Record parameters =
        Record(record).set(Record::kPortGid, {}).set(Record::kJoinState, 0).set(Record::kProxyJoin, false);
    sm::multicast::Group& group =
        groups.try_emplace(record[Record::kMlid], sm::multicast::Group{parameters}).first->second;
    const Guid member = record[Record::kPortGid].guid;
    // Of groups that share an MLID, the first keeps it. The hosts of the others will join again.
    if (member == Guid() || group.mgid() != record[Record::kMgid]) continue;
    group.members[member] = {names.base_of(member), record[Record::kJoinState], record[Record::kProxyJoin]};
  }
  for (const ChunkId id : archive.ids(ChunkKind::kGroup)) {
    if (!groups.contains(Lid(id.number))) archive.put(id, {});
  }
  for (const auto& [mlid, group] : groups) archive.put({ChunkKind::kGroup, mlid.value}, encode_group(group));
}

void copy_services(const ForeignTable& table, const PortNames& names, TimePoint now, Archive& archive) {
  using Record = wire::ServiceRecord;
  sa::Services services;
  for (const Record& record : table.records<Record>()) {
    sa::Service service{record, names.base_of(record[Record::kGid].guid)};
    if (record[Record::kLeaseSeconds] != Record::kEndlessLease) {
      service.expiry = now + std::chrono::seconds(record[Record::kLeaseSeconds]);
    }
    services.put(service.identity(), service);
  }
  archive.put({ChunkKind::kServices}, encode_services(services, archive));
}

void copy_subscriptions(const ForeignTable& table, const PortNames& names, Archive& archive) {
  using Record = wire::InformInfoRecord;
  sa::Subscriptions subscriptions;
  for (const Record& record : table.records<Record>()) {
    const Guid port = names.base_of(record[Record::kSubscriberGid].guid);
    const wire::InformInfo info = record[Record::kInfo];
    std::vector<sa::Subscription> held = subscriptions.of(port);
    // The master has accepted it, which for these traps it does only from the trusted.
    held.push_back(
        {info, sa::is_security_trap(wire::TrapNumber{info[wire::InformInfo::kTrap]}), Sl(), kDefaultPKey});
    subscriptions.put(port, std::move(held));
  }
  archive.put({ChunkKind::kSubscriptions}, encode_subscriptions(subscriptions));
}

}  // namespace

vendor::Task<bool> copy_foreign_master(const sm::Services& services, vendor::GmpClient& client,
                                       vendor::Address master, std::chrono::milliseconds timeout,
                                       Archive& archive) {
  const auto ask = [&](wire::AttributeId attribute) {
    wire::Mad request =
        wire::Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kGetTable, attribute);
    return client.ask(master, request.set(wire::Sa::kSmKey, services.config.keys.sa_key), {timeout});
  };
  const ForeignTable groups(co_await ask(wire::McMemberRecord::kAttribute));
  if (!groups) co_return false;
  const ForeignTable nodes(co_await ask(wire::NodeRecord::kAttribute));
  if (!nodes) co_return false;
  const ForeignTable aliases(co_await ask(wire::GuidInfoRecord::kAttribute));
  const ForeignTable subscriptions(co_await ask(wire::InformInfoRecord::kAttribute));
  const ForeignTable registered(co_await ask(wire::ServiceRecord::kAttribute));

  PortNames names;
  copy_nodes(nodes, names, archive);
  if (aliases) copy_aliases(aliases, names, archive);
  copy_groups(groups, names, archive);
  if (subscriptions) copy_subscriptions(subscriptions, names, archive);
  if (registered) copy_services(registered, names, services.reactor.now(), archive);
  co_return true;
}

}  // namespace ibsmd::daemon
