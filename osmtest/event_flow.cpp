#include "osmtest/membership.hpp"

namespace ibsmd::osmtest {
namespace {

using wire::InformInfo;
using wire::TrapNumber;

// Returns the request that ends the subscription.
wire::Mad subscribe(Trial& trial, TrapNumber trap) {
  InformInfo info;
  info.set(InformInfo::kIsGeneric, 1).set(InformInfo::kTrap, static_cast<std::uint16_t>(trap));
  info.set(InformInfo::kType, 0xFFFF)
      .set(InformInfo::kProducer, 0xFF'FFFF)
      .set(InformInfo::kFirstLid, kPermissiveLid);
  // The range's end is then ignored. A random one keeps this apart from other programs' subscriptions.
  info.set(InformInfo::kLastLid, lid_at(1 + trial.random() % kLastUnicastLid.value));
  info.set(InformInfo::kQp, wire::kGeneralQp).set(InformInfo::kResponseTime, 18);

  const std::string what = fmt::format("a subscription to trap {}", static_cast<unsigned>(trap));
  const wire::Mad cancellation = sa_request(wire::Method::kSet, info, 0);
  trial.sa.owe(cancellation, what);
  trial.sa.demand(sa_request(wire::Method::kSet, info.set(InformInfo::kSubscribe, 1), 0), what);
  return cancellation;
}

void await_report(Trial& trial, TrapNumber trap, Gid mgid) {
  const auto is_awaited = [&](const wire::Notice& notice) {
    return notice[wire::Notice::kNumber] == trap && notice[wire::Notice::kSubjectGid] == mgid;
  };
  trial.session.eventually([&] {
    const std::vector<wire::Notice>& reports = trial.session.reports();
    require(std::ranges::any_of(reports, is_awaited), "no Report of trap {} for group {} has come{}",
            static_cast<unsigned>(trap), mgid,
            reports.empty()
                ? ", nor any other; another program may own this port's Reports, and ibsim needs --hold-issm"
                : "");
  });
}

}  // namespace

std::string check_events(Trial& trial) {
  const std::array cancellations{subscribe(trial, TrapNumber::kGroupCreated),
                                 subscribe(trial, TrapNumber::kGroupDeleted)};
  const Membership group = create_private_group(trial);
  await_report(trial, TrapNumber::kGroupCreated, group[Membership::kMgid]);
  leave(trial, group);
  await_report(trial, TrapNumber::kGroupDeleted, group[Membership::kMgid]);

  for (const wire::Mad& cancellation : cancellations)
    trial.sa.demand(cancellation, "the end of a subscription");
  return "the creation and the deletion of a group were reported";
}

}  // namespace ibsmd::osmtest
