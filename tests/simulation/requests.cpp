#include "tests/simulation/requests.hpp"

namespace ibsmd::support {
namespace {

using wire::McMemberRecord;

template <class Record>
std::optional<Record> ask_for(Client& client, wire::Method method, const Record& record, std::uint64_t mask) {
  wire::Mad request = wire::Mad::request(wire::MadClass::kSubnetAdministration, method, Record::kAttribute);
  request.set(wire::Sa::kComponentMask, mask).set(wire::Sa::kData, wire::Bytes<200>::from(record.bytes));
  const auto reply = client.ask_sa(request);
  if (!reply || reply->mad[wire::Mad::kStatus] != wire::Status::kOk) return std::nullopt;
  return Record::from(reply->mad[wire::Sa::kData].bytes);
}

template <class Record>
std::optional<Record> ask_for(World& world, sim::PortRef host, wire::Method method, const Record& record,
                              std::uint64_t mask) {
  Client client(world, host);
  return ask_for(client, method, record, mask);
}

Gid gid_of(World& world, sim::PortRef host) { return {kLinkLocalPrefix, world.fabric().port(host).guid}; }

McMemberRecord membership(World& world, sim::PortRef host, Gid mgid, wire::JoinState state) {
  McMemberRecord record;
  record.set(McMemberRecord::kMgid, mgid)
      .set(McMemberRecord::kJoinState, state)
      .set(McMemberRecord::kPKey, kDefaultPKey);
  return record.set(McMemberRecord::kPortGid, gid_of(world, host));
}

}  // namespace

std::optional<McMemberRecord> join(World& world, sim::PortRef host, Gid mgid, wire::JoinState state,
                                   PKey pkey) {
  constexpr std::uint64_t kEnoughToCreate = 0x130C7;
  // Or else the group would have its creator's MTU, which not every host can match.
  McMemberRecord record = membership(world, host, mgid, state);
  record.set(McMemberRecord::kPKey, pkey)
      .set(McMemberRecord::kMtuSelector, wire::Selector::kExactly)
      .set(McMemberRecord::kMtu, wire::Mtu::k2048);
  return ask_for(world, host, wire::Method::kSet, record,
                 kEnoughToCreate | wire::mask_of(McMemberRecord::kMtuSelector, McMemberRecord::kMtu));
}

bool leave(World& world, sim::PortRef host, Gid mgid, wire::JoinState state) {
  constexpr std::uint64_t kGroupPortAndState = 0x10003;
  return ask_for(world, host, wire::Method::kDelete, membership(world, host, mgid, state), kGroupPortAndState)
      .has_value();
}

bool register_service(World& world, sim::PortRef host, std::uint64_t id, std::uint32_t lease_seconds) {
  using Record = wire::ServiceRecord;
  Record record;
  record.set(Record::kId, id)
      .set(Record::kGid, gid_of(world, host))
      .set(Record::kLeaseSeconds, lease_seconds);
  return ask_for(world, host, wire::Method::kSet, record,
                 wire::mask_of(Record::kId, Record::kGid, Record::kLeaseSeconds))
      .has_value();
}

bool delete_service(World& world, sim::PortRef host, std::uint64_t id) {
  using Record = wire::ServiceRecord;
  return ask_for(world, host, wire::Method::kDelete, Record().set(Record::kId, id),
                 wire::mask_of(Record::kId))
      .has_value();
}

std::optional<wire::ServiceRecord> find_service(World& world, sim::PortRef host, std::uint64_t id) {
  using Record = wire::ServiceRecord;
  return ask_for(world, host, wire::Method::kGet, Record().set(Record::kId, id), wire::mask_of(Record::kId));
}

bool subscribe(Client& client) {
  using Record = wire::InformInfo;
  Record info;
  info.set(Record::kFirstLid, kPermissiveLid).set(Record::kIsGeneric, 1).set(Record::kSubscribe, 1);
  info.set(Record::kType, 0xFFFF).set(Record::kTrap, 0xFFFF).set(Record::kProducer, 0xFFFFFF);
  return ask_for(client, wire::Method::kSet, info, 0).has_value();
}

bool set_alias(World& world, sim::PortRef host, Guid alias) {
  using Record = wire::GuidInfoRecord;
  constexpr std::uint64_t kLidBlockAndSecondSlot = 0x23;
  wire::GuidBlock guids;
  guids.put(1, alias);
  const Record record =
      Record().set(Record::kLid, world.fabric().port(host).lid()).set(Record::kGuids, guids);
  return ask_for(world, host, wire::Method::kSet, record, kLidBlockAndSecondSlot).has_value();
}

std::optional<wire::PathRecord> find_path(World& world, sim::PortRef host, Gid destination) {
  using Record = wire::PathRecord;
  Record record;
  record.set(Record::kSourceGid, gid_of(world, host)).set(Record::kDestinationGid, destination);
  return ask_for(world, host, wire::Method::kGet, record,
                 wire::mask_of(Record::kSourceGid, Record::kDestinationGid));
}

}  // namespace ibsmd::support
