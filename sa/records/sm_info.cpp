#include "sa/records.hpp"

namespace ibsmd::sa {

using Record = wire::SmInfoRecord;
using wire::Status;

template <>
Answer find_records<Record>(Query& query) {
  if (!query.context().managers) co_return Status::kOk;
  query.ignore(Record::kLid);
  for (auto [guid, info] : query.context().managers()) {
    const auto port = query.view().find_endport(guid);
    if (!port || !query.can_see(*port)) continue;
    const Lid lid = query.subnet()[*port].lid;
    if (query.view().find_endport(query.given(Record::kLid).value_or(lid)) != port) continue;
    Record record;
    record.set(Record::kLid, lid).set(Record::kInfo, info.set(wire::SmInfo::kSmKey, Key()));
    if (query.matches(record)) query.add(record);
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
