#include "sa/limits.hpp"
#include "sa/records.hpp"
#include "sa/reporter.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::InformInfo;
using wire::Status;

bool is_same(Subscription one, Subscription other, Guid port) {
  for (Record* const info : {&one.info, &other.info}) {
    info->set(Record::kSubscribe, 0).set(Record::kResponseTime, 0);
  }
  return one.info == other.info && one.recipient(port) == other.recipient(port);
}

// It is for the QP that the request came from, but one that is to end must be quoted.
Subscription subscription_of(const Query& query) {
  const vendor::Address& from = query.request().address;
  const auto& own_keys = query.subnet()[query.subnet().local_port()].pkeys;
  const bool key_is_known = own_keys && from.pkey_index < own_keys->size();
  Record info = query.asked<Record>();
  if (info[Record::kSubscribe] == 1) info.set(Record::kQp, from.qp);
  return {info, query.trusted(), from.sl, key_is_known ? (*own_keys)[from.pkey_index] : kDefaultPKey,
          from.global_route};
}

}  // namespace

template <>
Answer set_record<Record>(Query& query) {
  const Subscription asked = subscription_of(query);
  const Record& info = asked.info;
  if (info[Record::kSubscribe] > 1 || info[Record::kIsGeneric] > 1) co_return Status::kRequestInvalid;
  const Guid port = query.sender().guid;
  Reporter& reporter = query.keepers().reporter;
  std::vector<Subscription> held = query.context().subscriptions.of(port);
  const bool was_held = std::erase_if(held, [&](const auto& old) { return is_same(old, asked, port); }) != 0;

  if (info[Record::kSubscribe] == 1) {
    const bool is_secret =
        info[Record::kIsGeneric] == 1 && is_security_trap(wire::TrapNumber{info[Record::kTrap]});
    if (is_secret && !query.trusted()) co_return Status::kRequestInvalid;
    // A program that is killed leaves its subscriptions behind, and comes back with another QP.
    if (held.size() >= kMaxSubscriptionsPerPort) {
      std::erase_if(held, [&](const Subscription& old) { return reporter.is_unanswered(port, old); });
    }
    if (held.size() >= kMaxSubscriptionsPerPort) {
      query.context().log.warn("A subscription of {} is refused: the limit is {} for a port",
                               query.sender_name(), kMaxSubscriptionsPerPort);
      co_return Status::kNoResources;
    }
    held.push_back(asked);
  } else if (!was_held) {
    co_return Status::kRequestInvalid;
  }
  reporter.set_subscriptions(port, std::move(held));
  query.add(info);
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
