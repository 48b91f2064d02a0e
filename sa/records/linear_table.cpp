#include "sa/records.hpp"

namespace ibsmd::sa {

using Record = wire::LinearTableRecord;
using wire::Status;

template <>
Answer find_records<Record>(Query& query) {
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex port : endports) {
    const routing::Table* const table = query.view().table(query.subnet()[port].node);
    if (table == nullptr) continue;
    for (const std::uint16_t block : query.numbers(Record::kBlock, table->size() / routing::kLidsPerBlock)) {
      Record record;
      record.set(Record::kLid, query.subnet()[port].lid).set(Record::kBlock, block);
      record.set(Record::kTable,
                 wire::LftBlock::from(std::span(*table).subspan(block * routing::kLidsPerBlock)));
      co_await query.offer(record);
    }
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
