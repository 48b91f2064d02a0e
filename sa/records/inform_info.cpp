#include "sa/limits.hpp"
#include "sa/records.hpp"
#include "sa/reporter.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::InformInfo;
using wire::Status;

bool names_same_events(Record one, Record other) {
  for (Record* const info : {&one, &other}) info->set(Record::kSubscribe, 0).set(Record::kResponseTime, 0);
  return one == other;
}

Subscription subscription_of(const Query& query) {
  const vendor::Address& from = query.request().address;
  const auto& own_keys = query.subnet()[query.subnet().local_port()].pkeys;
  const bool key_is_known = own_keys && from.pkey_index < own_keys->size();
  return {query.asked<Record>().set(Record::kQp, from.qp), query.trusted(), from.sl,
          key_is_known ? (*own_keys)[from.pkey_index] : kDefaultPKey, from.global_route};
}

Answer set(Query& query) {
  const Record asked = query.asked<Record>();
  if (asked[Record::kSubscribe] > 1 || asked[Record::kIsGeneric] > 1) co_return Status::kRequestInvalid;
  const bool subscribing = asked[Record::kSubscribe] == 1;
  const Subscription wanted = subscription_of(query);
  const Record& info = subscribing ? wanted.info : asked;
  std::vector<Subscription> held = query.context().subscriptions.of(query.sender().guid);
  const bool was_held =
      std::erase_if(held, [&](const Subscription& old) { return names_same_events(old.info, info); }) != 0;

  if (subscribing) {
    const bool is_secret =
        info[Record::kIsGeneric] == 1 && is_security_trap(wire::TrapNumber{info[Record::kTrap]});
    if (is_secret && !query.trusted()) co_return Status::kRequestInvalid;
    if (held.size() >= kMaxSubscriptionsPerPort) {
      query.context().log.warn("A subscription of {} is refused: the limit is {} for a port",
                               query.sender_name(), kMaxSubscriptionsPerPort);
      co_return Status::kNoResources;
    }
    held.push_back(wanted);
    query.keepers().reporter.revive(query.sender().guid);
  } else if (!was_held) {
    co_return Status::kRequestInvalid;
  }
  query.context().subscriptions.put(query.sender().guid, std::move(held));
  query.add(info);
  co_return Status::kOk;
}

}  // namespace

template <>
Methods methods_of<Record>() {
  return {.set = set};
}

}  // namespace ibsmd::sa
