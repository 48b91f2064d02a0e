#include "sa/reporter.hpp"

#include "sa/limits.hpp"
#include "sm/subnet/pkeys.hpp"
#include "vendor/log.hpp"

namespace ibsmd::sa {
namespace {

using namespace std::chrono_literals;
using wire::InformInfo;
using wire::Notice;
using wire::TrapNumber;

constexpr vendor::Patience kReportPatience{1s, 3};
constexpr Duration kFirstBackoff = 10s;
constexpr Duration kLongestBackoff = 10min;
constexpr std::size_t kSubscribersPerSlice = 64;

bool is_in_service(const sm::View& view, sm::PortIndex port) {
  return view.subnet()[port].state() == wire::PortState::kActive || view.subnet().node_of(port).is_switch();
}

bool matches(std::uint32_t wanted, std::uint32_t wildcard, std::uint32_t actual) {
  return wanted == wildcard || wanted == actual;
}

bool covers(const InformInfo& info, Gid gid, Lid lid) {
  if (info[InformInfo::kGid] != Gid()) return info[InformInfo::kGid] == gid;
  const Lid first = info[InformInfo::kFirstLid];
  return first == kPermissiveLid || (lid >= first && lid <= std::max(first, info[InformInfo::kLastLid]));
}

vendor::Address address_of(const Subscription& subscription, Lid lid, const sm::Subnet& subnet) {
  vendor::Address address{.lid = lid, .qp = subscription.info[InformInfo::kQp], .sl = subscription.sl};
  address.global_route = subscription.global_route;
  if (const auto& own_keys = subnet[subnet.local_port()].pkeys) {
    const auto found = std::ranges::find(*own_keys, subscription.pkey);
    if (found != own_keys->end()) address.pkey_index = static_cast<std::uint16_t>(found - own_keys->begin());
  }
  return address;
}

}  // namespace

void Reporter::follow(const sm::View* before) {
  const sm::View& view = *context_.view;
  std::vector<Guid> gone;
  for (const auto& entry : context_.subscriptions.all()) {
    if (!view.find_endport(entry.first)) gone.push_back(entry.first);
  }
  for (const Guid port : gone) {
    context_.subscriptions.put(port, {});
    if (auto mailbox = mailboxes_.extract(port)) discard_reports(mailbox.mapped());
  }
  if (before == nullptr || context_.subscriptions.all().empty()) return;
  report_ports_only_in(*before, view, TrapNumber::kPortVanished);
  report_ports_only_in(view, *before, TrapNumber::kPortAppeared);
}

void Reporter::report_ports_only_in(const sm::View& view, const sm::View& other, TrapNumber trap) {
  for (const sm::PortIndex index : view.endports()) {
    const sm::Port& port = view.subnet()[index];
    const auto twin = other.find_endport(port.guid);
    if (is_in_service(view, index) && !(twin && is_in_service(other, *twin))) {
      raise({own_notice(trap, context_.gid_of(port.guid)), port});
    }
  }
}

void Reporter::report_group(TrapNumber trap, const sm::multicast::Group& group) {
  raise({own_notice(trap, group.mgid()), std::nullopt, group.pkey()});
}

void Reporter::forward(Notice notice) {
  if (!context_.view) return;
  const auto issuer = context_.view->find_endport(notice[Notice::kIssuerLid]);
  if (!issuer) return;
  const sm::Port& port = context_.view->subnet()[*issuer];
  raise({notice.set(Notice::kIssuerGid, context_.gid_of(port.guid)), port});
}

void Reporter::revive(Guid subscriber) {
  if (const auto found = mailboxes_.find(subscriber); found != mailboxes_.end())
    found->second.deaf_until = {};
}

void Reporter::stop() {
  distribution_ = {};
  events_.clear();
  mailboxes_.clear();
  queued_reports_ = 0;
}

Notice Reporter::own_notice(TrapNumber trap, Gid subject) const {
  constexpr std::uint8_t kSubnetManagementType = 3;
  constexpr std::uint32_t kClassManagerProducer = 4;
  const sm::Subnet& subnet = context_.view->subnet();
  const sm::Port& own = subnet[subnet.local_port()];
  Notice notice;
  notice.set(Notice::kIsGeneric, true).set(Notice::kType, kSubnetManagementType);
  notice.set(Notice::kProducer, kClassManagerProducer).set(Notice::kNumber, trap);
  notice.set(Notice::kIssuerLid, own.lid).set(Notice::kIssuerGid, context_.gid_of(own.guid));
  return notice.set(Notice::kSubjectGid, subject);
}

void Reporter::raise(Event event) {
  if (context_.subscriptions.all().empty()) return;
  if (events_.size() >= kMaxPendingEvents) return void(++context_.counters.reports_lost);
  events_.push_back(std::move(event));
  if (!distribution_.running()) distribution_ = distribute();
}

vendor::Task<> Reporter::distribute() {
  const auto& subscribers = context_.subscriptions.all();
  for (std::size_t count = 0; !events_.empty(); events_.pop_front()) {
    // Subscribers come and go between slices, so the place is kept as a GUID.
    for (Guid last;;) {
      if (count++ % kSubscribersPerSlice == 0) co_await vendor::Delay(context_.reactor);
      const auto next = subscribers.upper_bound(last);
      if (next == subscribers.end()) break;
      last = next->first;
      post(last, next->second, events_.front());
    }
  }
}

// The SM issues traps 64 to 67, so an address in a subscription may name their subject as well.
bool Reporter::wants(const Subscription& subscription, const Event& event) {
  const InformInfo& info = subscription.info;
  const Notice& notice = event.notice;
  const TrapNumber trap = notice[Notice::kNumber];
  const bool generic = notice[Notice::kIsGeneric];
  if (generic != (info[InformInfo::kIsGeneric] != 0)) return false;
  if (generic && is_security_trap(trap) && !subscription.trusted) return false;
  const bool has_subject = generic && trap >= TrapNumber::kPortAppeared && trap <= TrapNumber::kGroupDeleted;
  return matches(info[InformInfo::kType], 0xFFFF, notice[Notice::kType]) &&
         matches(info[InformInfo::kTrap], 0xFFFF, static_cast<std::uint16_t>(trap)) &&
         matches(info[InformInfo::kProducer], 0xFF'FFFF, notice[Notice::kProducer]) &&
         (covers(info, notice[Notice::kIssuerGid], notice[Notice::kIssuerLid]) ||
          (has_subject && covers(info, notice[Notice::kSubjectGid],
                                 event.port ? event.port->lid : notice[Notice::kIssuerLid])));
}

bool Reporter::may_see(const sm::Port& subscriber, const Event& event) {
  if (event.group_pkey) return sm::is_member(subscriber, *event.group_pkey);
  return event.port->guid == subscriber.guid || sm::common_pkey(subscriber, *event.port).has_value();
}

void Reporter::post(Guid subscriber, std::span<const Subscription> subscriptions, const Event& event) {
  const auto wanted = std::ranges::find_if(subscriptions, [&](const auto& one) { return wants(one, event); });
  const auto port = context_.view->find_endport(subscriber);
  const sm::Subnet& subnet = context_.view->subnet();
  if (wanted == subscriptions.end() || !port || !may_see(subnet[*port], event)) return;

  Mailbox& mailbox = mailboxes_[subscriber];
  if (context_.reactor.now() < mailbox.deaf_until || mailbox.reports.size() >= kMaxReportsPerPort ||
      queued_reports_ >= kMaxReports) {
    return void(++context_.counters.reports_lost);
  }
  mailbox.reports.emplace_back(address_of(*wanted, subnet[*port].lid, subnet), event.notice);
  ++queued_reports_;
  if (!mailbox.delivery.running()) mailbox.delivery = deliver(subscriber, mailbox);
}

vendor::Task<> Reporter::deliver(Guid subscriber, Mailbox& mailbox) {
  while (!mailbox.reports.empty()) {
    const vendor::Address to = mailbox.reports.front().first;
    wire::Mad report =
        wire::Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kReport, Notice::kAttribute);
    report.set(wire::Sa::kData, wire::Bytes<200>::from(mailbox.reports.front().second.bytes));
    const auto reply = co_await client_.ask(to, report, kReportPatience);
    if (!reply) {
      mailbox.backoff = std::clamp(mailbox.backoff * 2, kFirstBackoff, kLongestBackoff);
      mailbox.deaf_until = context_.reactor.now() + mailbox.backoff;
      context_.log.info("Subscriber {} does not answer Reports; it gets none for {} s", subscriber,
                        mailbox.backoff / 1s);
      co_return discard_reports(mailbox);
    }
    mailbox.backoff = {};
    mailbox.reports.pop_front();
    --queued_reports_;
    ++context_.counters.reports_delivered;
  }
}

void Reporter::discard_reports(Mailbox& mailbox) {
  context_.counters.reports_lost += mailbox.reports.size();
  queued_reports_ -= mailbox.reports.size();
  mailbox.reports.clear();
}

}  // namespace ibsmd::sa
