#include "tests/simulation/requests.hpp"

namespace ibsmd::support {
namespace {

using wire::McMemberRecord;

template <class Record>
std::optional<Record> ask_for(World& world, sim::PortRef host, wire::Method method, const Record& record, std::uint64_t mask) {
  wire::Mad request = wire::Mad::request(wire::MadClass::kSubnetAdministration, method, Record::kAttribute);
  request.set(wire::Sa::kComponentMask, mask).set(wire::Sa::kData, wire::Bytes<200>::from(record.bytes));
  const auto reply = Client(world, host).ask_sa(request);
  if (!reply || reply->mad[wire::Mad::kStatus] != wire::Status::kOk) return std::nullopt;
  return Record::from(reply->mad[wire::Sa::kData].bytes);
}

McMemberRecord membership(World& world, sim::PortRef host, Gid mgid, wire::JoinState state) {
  McMemberRecord record;
  record.set(McMemberRecord::kMgid, mgid).set(McMemberRecord::kJoinState, state).set(McMemberRecord::kPKey, kDefaultPKey);
  return record.set(McMemberRecord::kPortGid, {kLinkLocalPrefix, world.fabric().port(host).guid});
}

}  // namespace

std::optional<McMemberRecord> join(World& world, sim::PortRef host, Gid mgid, wire::JoinState state) {
  constexpr std::uint64_t kEnoughToCreate = 0x130C7;
  return ask_for(world, host, wire::Method::kSet, membership(world, host, mgid, state), kEnoughToCreate);
}

bool leave(World& world, sim::PortRef host, Gid mgid, wire::JoinState state) {
  constexpr std::uint64_t kGroupPortAndState = 0x10003;
  return ask_for(world, host, wire::Method::kDelete, membership(world, host, mgid, state), kGroupPortAndState).has_value();
}

}  // namespace ibsmd::support
