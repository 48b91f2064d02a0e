#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::SlToVlRecord;
using wire::SlToVl;
using wire::Status;

vendor::Task<> offer_table(Query& query, sm::PortIndex endport, PortNumber in, PortNumber out) {
  // Clients ask for a base port 0 too. It has no table, and takes everything on VL 0.
  std::optional<SlToVl> table = SlToVl();
  if (out != 0 || !query.subnet().is_base_port_zero(endport)) {
    table = co_await query.read<SlToVl>(endport, SlToVl::modifier(in, out));
  }
  if (!table) co_return;
  Record record;
  record.set(Record::kLid, query.subnet()[endport].lid).set(Record::kInPort, in);
  co_await query.offer(record.set(Record::kOutPort, out).set(Record::kTable, *table));
}

}  // namespace

// A switch has a table for each pair of ports. Any other port has one, and its port numbers mean nothing.
template <>
Answer find_records<Record>(Query& query) {
  query.ignore(Record::kInPort, Record::kOutPort);
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex endport : endports) {
    const sm::Node& node = query.subnet().node_of(endport);
    if (!node.is_switch()) {
      co_await offer_table(query, endport, 0, 0);
      continue;
    }
    for (const PortNumber out : query.numbers(Record::kOutPort, node.port_count() + 1)) {
      for (const PortNumber in : query.numbers(Record::kInPort, node.port_count() + 1)) {
        co_await offer_table(query, endport, in, out);
      }
    }
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
