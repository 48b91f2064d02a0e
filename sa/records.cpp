#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using wire::Mad;
using wire::Method;
using wire::Status;

struct Kind {
  wire::AttributeId attribute;
  std::size_t size = 0;
  Methods methods;
};

template <class Record>
Kind kind() {
  return {Record::kAttribute, Record::kSize, methods_of<Record>()};
}

// The most asked for come first.
const std::array kKinds{
    kind<wire::PathRecord>(),           kind<wire::McMemberRecord>(),   kind<wire::ClassPortInfo>(),
    kind<wire::NodeRecord>(),           kind<wire::PortInfoRecord>(),   kind<wire::ServiceRecord>(),
    kind<wire::InformInfo>(),           kind<wire::InformInfoRecord>(), kind<wire::GuidInfoRecord>(),
    kind<wire::MultiPathRecord>(),      kind<wire::LinkRecord>(),       kind<wire::SwitchInfoRecord>(),
    kind<wire::SmInfoRecord>(),         kind<wire::PKeyTableRecord>(),  kind<wire::LinearTableRecord>(),
    kind<wire::MulticastTableRecord>(), kind<wire::SlToVlRecord>(),     kind<wire::VlArbitrationRecord>(),
};

Handler Methods::* slot_of(Method method) {
  switch (method) {
    case Method::kGet:
      return &Methods::get;
    case Method::kGetTable:
      return &Methods::get_table;
    case Method::kGetMulti:
      return &Methods::get_multi;
    case Method::kSet:
      return &Methods::set;
    case Method::kDelete:
      return &Methods::remove;
    default:
      return nullptr;
  }
}

}  // namespace

Choice choose_handler(const vendor::Message& request) {
  const Mad& mad = request.mad;
  if (mad[Mad::kBaseVersion] != 1 || mad[Mad::kClassVersion] != wire::class_version(mad[Mad::kClass])) {
    return {.refusal = Status::kBadVersion};
  }
  const auto slot = slot_of(mad[Mad::kMethod]);
  if (slot == nullptr) return {.refusal = Status::kUnsupportedMethod};
  const auto* const found = std::ranges::find(kKinds, mad[Mad::kAttribute], &Kind::attribute);
  if (found == kKinds.end() || found->methods.*slot == nullptr) {
    return {.refusal = Status::kUnsupportedAttribute};
  }
  if (request.length < wire::Sa::kHeaderSize + found->size) return {.refusal = Status::kRequestInvalid};
  return {found->methods.*slot};
}

}  // namespace ibsmd::sa
