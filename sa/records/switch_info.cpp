#include "sa/records.hpp"

namespace ibsmd::sa {

using Record = wire::SwitchInfoRecord;
using wire::Status;

template <>
Answer find_records<Record>(Query& query) {
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex port : endports) {
    const sm::Node& node = query.subnet().node_of(port);
    if (!node.is_switch()) continue;
    Record record;
    record.set(Record::kLid, query.subnet()[port].lid).set(Record::kInfo, node.switch_info);
    co_await query.offer(record);
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
