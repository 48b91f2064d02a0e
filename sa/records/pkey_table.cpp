#include <bit>

#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::PKeyTableRecord;
using wire::PKeyBlock;
using wire::Status;

std::size_t block_count(const sm::Subnet& subnet, sm::PortIndex port) {
  // A switch port gets its keys when its link comes up.
  if (!subnet[port].is_endport() && !subnet[port].linked()) return 0;
  const sm::Node& node = subnet.node_of(port);
  return PKeyBlock::blocks_for(subnet[port].is_endport()
                                   ? node.info[wire::NodeInfo::kPartitionCap]
                                   : node.switch_info[wire::SwitchInfo::kPartitionEnforcementCap]);
}

vendor::Task<std::optional<PKeyBlock>> block_of(Query& query, sm::PortIndex index, std::size_t block) {
  const sm::Port& port = query.subnet()[index];
  if (!port.pkeys) {
    const PortNumber switch_port = port.is_endport() ? 0 : port.number;
    co_return co_await query.read<PKeyBlock>(index, PKeyBlock::modifier(switch_port, block));
  }
  PKeyBlock keys;
  const std::size_t first = block * PKeyBlock::kEntries;
  for (std::size_t at = first; at < std::min(first + PKeyBlock::kEntries, port.pkeys->size()); ++at) {
    keys.put(at - first, (*port.pkeys)[at]);
  }
  co_return keys;
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  if (!query.trusted()) co_return Status::kRequestInvalid;
  query.ignore(Record::kBlock);
  const sm::Subnet& subnet = query.subnet();
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex endport : endports) {
    for (const sm::PortIndex port : query.ports_with_tables_at(endport, Record::kPort)) {
      for (const std::uint16_t block : query.numbers(Record::kBlock, block_count(subnet, port))) {
        const auto keys = co_await block_of(query, port, block);
        if (!keys) continue;
        Record record;
        record.set(Record::kLid, subnet[endport].lid).set(Record::kPort, subnet[port].number);
        // Requests give the block big-endian, but OpenSM's replies are little-endian and saquery expects
        // that.
        record.set(Record::kBlock, std::rotl(block, 8));
        co_await query.offer(record.set(Record::kTable, *keys));
      }
    }
    co_await query.step();
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
