#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::VlArbitrationRecord;
using wire::PortInfo;
using wire::Status;
using wire::VlArbitrationBlock;

bool has_block(const PortInfo& info, std::size_t block) {
  if (block == 0 || info[PortInfo::kLaneCap] == wire::Lanes::k1) return false;
  const auto entries =
      block <= 2 ? info[PortInfo::kVlArbitrationLowCap] : info[PortInfo::kVlArbitrationHighCap];
  return (block - 1) % 2 < VlArbitrationBlock::blocks_for(entries);
}

Answer find(Query& query) {
  constexpr std::size_t kLastBlock = 4;
  const sm::Subnet& subnet = query.subnet();
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex endport : endports) {
    for (const sm::PortIndex port : query.ports_at(endport, Record::kPort)) {
      const PortNumber number = subnet[port].number;
      for (const std::uint8_t block : query.numbers(Record::kBlock, kLastBlock + 1)) {
        if (!has_block(subnet[port].info, block)) continue;
        const auto table =
            co_await query.read<VlArbitrationBlock>(port, VlArbitrationBlock::modifier(number, block));
        if (!table) continue;
        Record record;
        record.set(Record::kLid, subnet[endport].lid).set(Record::kPort, number);
        co_await query.offer(record.set(Record::kBlock, block).set(Record::kTable, *table));
      }
    }
    co_await query.step();
  }
  co_return Status::kOk;
}

}  // namespace

template <>
Methods methods_of<Record>() {
  return {.get = find, .get_table = find};
}

}  // namespace ibsmd::sa
