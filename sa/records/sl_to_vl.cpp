#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::SlToVlRecord;
using wire::SlToVl;
using wire::Status;

// A switch has a table for each pair of ports; any other port has one, with an input port of 0.
vendor::Task<> offer_tables_into(Query& query, sm::PortIndex out) {
  const sm::Subnet& subnet = query.subnet();
  const sm::Node& node = subnet.node_of(out);
  const PortNumber number = subnet[out].number;
  for (const PortNumber in : query.numbers(Record::kInPort, node.is_switch() ? node.port_count() + 1 : 1)) {
    const auto table = co_await query.read<SlToVl>(out, node.is_switch() ? SlToVl::modifier(in, number) : 0);
    if (!table) continue;
    Record record;
    record.set(Record::kLid, subnet[subnet.endport_of(out)].lid).set(Record::kInPort, in);
    co_await query.offer(record.set(Record::kOutPort, number).set(Record::kTable, *table));
  }
}

Answer find(Query& query) {
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex endport : endports) {
    for (const sm::PortIndex out : query.ports_at(endport, Record::kOutPort)) {
      co_await offer_tables_into(query, out);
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
