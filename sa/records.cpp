#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using wire::Mad;
using wire::Method;
using wire::Status;

// Sets of methods.
constexpr unsigned kGet = 1;
constexpr unsigned kGetTable = 2;
constexpr unsigned kGetMulti = 4;
constexpr unsigned kSet = 8;
constexpr unsigned kDelete = 16;
constexpr unsigned kRead = kGet | kGetTable;

struct Kind {
  wire::AttributeId attribute;
  std::size_t size = 0;
  unsigned methods = 0;
  Handler find = nullptr;
  Handler set = nullptr;
  Handler remove = nullptr;
};

template <class Record, unsigned Methods>
constexpr Kind kind() {
  Kind made{Record::kAttribute, Record::kSize, Methods};
  if constexpr ((Methods & (kRead | kGetMulti)) != 0) made.find = find_records<Record>;
  if constexpr ((Methods & kSet) != 0) made.set = set_record<Record>;
  if constexpr ((Methods & kDelete) != 0) made.remove = delete_record<Record>;
  return made;
}

// The most asked for come first.
constexpr std::array kKinds{
    kind<wire::PathRecord, kRead>(),
    kind<wire::McMemberRecord, kRead | kSet | kDelete>(),
    kind<wire::ClassPortInfo, kGet>(),
    kind<wire::NodeRecord, kRead>(),
    kind<wire::PortInfoRecord, kRead>(),
    kind<wire::ServiceRecord, kRead | kSet | kDelete>(),
    kind<wire::InformInfo, kSet>(),
    kind<wire::InformInfoRecord, kRead>(),
    kind<wire::GuidInfoRecord, kRead | kSet | kDelete>(),
    kind<wire::MultiPathRecord, kGetMulti>(),
    kind<wire::LinkRecord, kRead>(),
    kind<wire::SwitchInfoRecord, kRead>(),
    kind<wire::SmInfoRecord, kRead>(),
    kind<wire::PKeyTableRecord, kRead>(),
    kind<wire::LinearTableRecord, kRead>(),
    kind<wire::MulticastTableRecord, kRead>(),
    kind<wire::SlToVlRecord, kRead>(),
    kind<wire::VlArbitrationRecord, kRead>(),
};

struct Verb {
  Method method;
  unsigned bit;
  Handler Kind::* handler;
};

constexpr std::array kVerbs{
    Verb{Method::kGet, kGet, &Kind::find},           Verb{Method::kSet, kSet, &Kind::set},
    Verb{Method::kGetTable, kGetTable, &Kind::find}, Verb{Method::kGetMulti, kGetMulti, &Kind::find},
    Verb{Method::kDelete, kDelete, &Kind::remove},
};

}  // namespace

Choice choose_handler(const vendor::Message& request) {
  const Mad& mad = request.mad;
  if (mad[Mad::kBaseVersion] != 1 || mad[Mad::kClassVersion] != wire::class_version(mad[Mad::kClass])) {
    return {.refusal = Status::kBadVersion};
  }
  const auto* const verb = std::ranges::find(kVerbs, mad[Mad::kMethod], &Verb::method);
  if (verb == kVerbs.end()) return {.refusal = Status::kUnsupportedMethod};
  const auto* const found = std::ranges::find(kKinds, mad[Mad::kAttribute], &Kind::attribute);
  if (found == kKinds.end() || (found->methods & verb->bit) == 0) {
    return {.refusal = Status::kUnsupportedAttribute};
  }
  if (request.length < wire::Sa::kHeaderSize + found->size) return {.refusal = Status::kRequestInvalid};
  return {found->*verb->handler};
}

}  // namespace ibsmd::sa
