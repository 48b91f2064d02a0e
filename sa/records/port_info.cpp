#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::PortInfoRecord;
using wire::PortInfo;
using wire::Status;

constexpr auto kCapabilities = nested(Record::kInfo, PortInfo::kCapabilities);
constexpr auto kCapabilities2 = nested(Record::kInfo, PortInfo::kCapabilities2);

Record record_of(const Query& query, sm::PortIndex endport, sm::PortIndex port) {
  const sm::Subnet& subnet = query.subnet();
  PortInfo info = subnet[port].info;
  // Hidden before it is compared, or a search could guess it.
  if (!query.may_see_secrets()) info.set(PortInfo::kMKey, Key());
  Record record;
  record.set(Record::kLid, subnet[endport].lid).set(Record::kPort, subnet[port].number);
  return record.set(Record::kInfo, info);
}

template <class Field>
bool has_bits_asked_for(const Query& query, const Record& record, Field field) {
  const auto wanted = query.given(field).value_or(0);
  return (record[field] & wanted) == wanted;
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  query.ignore(Record::kOptions);
  if ((query.request().mad[wire::Mad::kModifier] & Record::kCapabilitySubsetModifier) != 0) {
    query.ignore(kCapabilities, kCapabilities2);
  }
  const auto endports = co_await query.endports(Record::kLid);
  for (const sm::PortIndex endport : endports) {
    for (const sm::PortIndex port : query.ports_at(endport, Record::kPort)) {
      const Record record = record_of(query, endport, port);
      const bool capable = has_bits_asked_for(query, record, kCapabilities) &&
                           has_bits_asked_for(query, record, kCapabilities2);
      if (capable && query.matches(record)) query.add(record);
      co_await query.step();
    }
    co_await query.step();
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
