#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::LinkRecord;
using wire::Status;

// Nothing unless the far end has an address and is the one asked for.
std::optional<Record> link_from(const Query& query, sm::PortIndex port) {
  const sm::Subnet& subnet = query.subnet();
  if (!subnet[port].linked()) return std::nullopt;
  const sm::PortIndex peer = subnet[port].peer;
  const sm::PortIndex far_end = subnet.endport_of(peer);
  const Lid far_lid = subnet[far_end].lid;
  if (query.view().find_endport(query.given(Record::kToLid).value_or(far_lid)) != far_end)
    return std::nullopt;
  if (!query.can_see(far_end)) return std::nullopt;
  Record record;
  record.set(Record::kFromLid, subnet[subnet.endport_of(port)].lid)
      .set(Record::kFromPort, subnet[port].number);
  return record.set(Record::kToLid, far_lid).set(Record::kToPort, subnet[peer].number);
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  query.ignore(Record::kToLid);
  const auto endports = co_await query.endports(Record::kFromLid);
  for (const sm::PortIndex endport : endports) {
    for (const sm::PortIndex port : query.ports_at(endport, Record::kFromPort)) {
      if (const auto link = link_from(query, port); link && query.matches(*link)) query.add(*link);
      co_await query.step();
    }
    co_await query.step();
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
