#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::VlArbitrationRecord;
using wire::PortInfo;
using wire::Status;
using wire::VlArbitrationBlock;

// Clients ask every port for all four blocks. One that the port lacks has no entries.
vendor::Task<std::optional<VlArbitrationBlock>> block_of(Query& query, sm::PortIndex index,
                                                         std::size_t block) {
  const sm::Port& port = query.subnet()[index];
  const auto entries =
      block <= 2 ? port.info[PortInfo::kVlArbitrationLowCap] : port.info[PortInfo::kVlArbitrationHighCap];
  if (port.info[PortInfo::kVlCap] == wire::Vls::k1 ||
      (block - 1) % 2 >= VlArbitrationBlock::blocks_for(entries)) {
    co_return VlArbitrationBlock();
  }
  co_return co_await query.read<VlArbitrationBlock>(index, VlArbitrationBlock::modifier(port.number, block));
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  constexpr std::size_t kLastBlock = 4;
  const sm::Subnet& subnet = query.subnet();
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex endport : endports) {
    for (const sm::PortIndex port : query.ports_with_tables_at(endport, Record::kPort)) {
      for (const std::uint8_t block : query.numbers(Record::kBlock, kLastBlock + 1)) {
        if (block == 0) continue;
        const auto table = co_await block_of(query, port, block);
        if (!table) continue;
        Record record;
        record.set(Record::kLid, subnet[endport].lid).set(Record::kPort, subnet[port].number);
        co_await query.offer(record.set(Record::kBlock, block).set(Record::kTable, *table));
      }
    }
    co_await query.step();
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
