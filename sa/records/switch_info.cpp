#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::SwitchInfoRecord;
using wire::Status;

Answer find(Query& query) {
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

}  // namespace

template <>
Methods methods_of<Record>() {
  return {.get = find, .get_table = find};
}

}  // namespace ibsmd::sa
