#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::MulticastTableRecord;
using wire::MftBlock;
using wire::Status;

// Unless a block is named, only those that hold a group are worth an SMP.
std::size_t block_count(const Query& query, const sm::Node& node) {
  std::size_t mlids = node.switch_info[wire::SwitchInfo::kMulticastCap];
  if (!query.has(Record::kBlock)) {
    const Lid highest = std::max(query.context().groups.highest_mlid(), kFirstMulticastLid);
    mlids = std::min<std::size_t>(mlids, highest.value - kFirstMulticastLid.value + 1);
  }
  return MftBlock::blocks_for(mlids);
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex port : endports) {
    const sm::Node& node = query.subnet().node_of(port);
    if (!node.is_switch()) continue;
    const std::size_t positions = node.port_count() / MftBlock::kPortsPerPosition + 1;
    for (const std::uint16_t block : query.numbers(Record::kBlock, block_count(query, node))) {
      for (const std::uint8_t position : query.numbers(Record::kPosition, positions)) {
        const auto table = co_await query.read<MftBlock>(port, MftBlock::modifier(position, block));
        if (!table) continue;
        Record record;
        record.set(Record::kLid, query.subnet()[port].lid).set(Record::kPosition, position);
        co_await query.offer(record.set(Record::kBlock, block).set(Record::kTable, *table));
      }
    }
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
