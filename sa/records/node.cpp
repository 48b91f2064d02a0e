#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::NodeRecord;
using wire::NodeInfo;
using wire::Status;

Record record_of(const sm::Subnet& subnet, sm::PortIndex endport) {
  const sm::Port& port = subnet[endport];
  NodeInfo info = subnet[port.node].info;
  info.set(NodeInfo::kPortGuid, port.guid).set(NodeInfo::kLocalPort, port.number);
  Record record;
  record.set(Record::kLid, port.lid).set(Record::kInfo, info);
  return record.set(Record::kDescription, subnet[port.node].description);
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  const auto port_guid = query.given(nested(Record::kInfo, NodeInfo::kPortGuid));
  if (port_guid && !query.has(Record::kLid)) {
    const auto port = query.view().find_endport(*port_guid);
    if (port && !query.subnet().is_virtual(*port) && query.can_see(*port))
      co_await query.offer(record_of(query.subnet(), *port));
    co_return Status::kOk;
  }
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex port : endports) co_await query.offer(record_of(query.subnet(), port));
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
