#include "sa/reporter.hpp"

#include "sa/limits.hpp"
#include "sa/presence.hpp"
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

bool matches(std::uint32_t wanted, std::uint32_t wildcard, std::uint32_t actual) {
  return wanted == wildcard || wanted == actual;
}

bool covers(const InformInfo& info, Gid gid, Lid lid) {
  if (info[InformInfo::kGid] != Gid()) return info[InformInfo::kGid] == gid;
  const Lid first = info[InformInfo::kFirstLid];
  return first == kPermissiveLid || (lid >= first && lid <= std::max(first, info[InformInfo::kLastLid]));
}

vendor::Address address_of(Guid port, const Subscription& subscription, const sm::View& view) {
  const sm::Subnet& subnet = view.subnet();
  vendor::Address address{.lid = subnet[*view.find_endport(port)].lid,
                          .qp = subscription.info[InformInfo::kQp],
                          .sl = subscription.sl,
                          .global_route = subscription.global_route};
  if (const auto& own_keys = subnet[subnet.local_port()].pkeys) {
    // A reload may have taken the subscription's key from this port.
    auto found = std::ranges::find(*own_keys, subscription.pkey);
    if (found == own_keys->end()) found = std::ranges::find(*own_keys, kDefaultPKey);
    if (found != own_keys->end()) address.pkey_index = static_cast<std::uint16_t>(found - own_keys->begin());
  }
  return address;
}

}  // namespace

void Reporter::follow(const sm::View* before) {
  const sm::View& view = *context_.view;
  std::vector<Guid> gone;
  for (const auto& entry : context_.subscriptions.all()) {
    if (has_dropped_out(before, view, entry.first)) gone.push_back(entry.first);
  }
  for (const Guid port : gone) set_subscriptions(port, {});
  if (before == nullptr || context_.subscriptions.all().empty()) return;
  report_ports_only_in(*before, view, TrapNumber::kPortVanished);
  report_ports_only_in(view, *before, TrapNumber::kPortAppeared);
}

void Reporter::report_ports_only_in(const sm::View& view, const sm::View& other, TrapNumber trap) {
  for (const auto* const ports : {&view.endports(), &view.virtual_endports()}) {
    for (const sm::PortIndex index : *ports) {
      const sm::Port& port = view.subnet()[index];
      if (is_in_service(view, index) && !is_in_service(other, port.guid))
        raise({own_notice(trap, context_.gid_of(port.guid)), port});
    }
  }
}

void Reporter::report_group(TrapNumber trap, const wire::McMemberRecord& group) {
  raise({own_notice(trap, group[wire::McMemberRecord::kMgid]), std::nullopt,
         group[wire::McMemberRecord::kPKey]});
}

void Reporter::forward(Notice notice) {
  if (!context_.view) return;
  const auto issuer = context_.view->find_endport(notice[Notice::kIssuerLid]);
  if (!issuer) return;
  const sm::Port& port = context_.view->subnet()[*issuer];
  raise({notice.set(Notice::kIssuerGid, context_.gid_of(port.guid)), port});
}

void Reporter::set_subscriptions(Guid port, std::vector<Subscription> subscriptions) {
  Mailboxes old = std::exchange(mailboxes_[port], {});
  for (const Subscription& subscription : subscriptions) {
    if (auto kept = old.extract(subscription.recipient(port))) {
      kept.mapped().deaf_until = {};
      mailboxes_[port].insert(std::move(kept));
    }
  }
  for (auto& entry : old) discard_reports(entry.second);
  if (subscriptions.empty()) mailboxes_.erase(port);
  context_.subscriptions.put(port, std::move(subscriptions));
}

bool Reporter::is_unanswered(Guid port, const Subscription& subscription) const {
  const auto of_port = mailboxes_.find(port);
  if (of_port == mailboxes_.end()) return false;
  const auto mailbox = of_port->second.find(subscription.recipient(port));
  return mailbox != of_port->second.end() && mailbox->second.backoff != Duration();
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
    ++event_number_;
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
  const auto port = context_.view->find_endport(subscriber);
  for (const Subscription& subscription : subscriptions) {
    if (!wants(subscription, event)) continue;
    if (!port || !may_see(context_.view->subnet()[*port], event)) return;
    Mailboxes& of_port = mailboxes_[subscriber];
    Mailbox& mailbox = of_port[subscription.recipient(subscriber)];
    if (std::exchange(mailbox.last_event, event_number_) == event_number_) continue;
    if (context_.reactor.now() < mailbox.deaf_until || !has_room(of_port)) {
      ++context_.counters.reports_lost;
      continue;
    }
    mailbox.addressee = subscription;
    mailbox.reports.push_back(event.notice);
    ++queued_reports_;
    if (!mailbox.delivery.running()) mailbox.delivery = deliver(subscriber, mailbox);
  }
}

bool Reporter::has_room(const Mailboxes& of_port) const {
  std::size_t queued = 0;
  for (const auto& entry : of_port) queued += entry.second.reports.size();
  return queued < kMaxReportsPerPort && queued_reports_ < kMaxReports;
}

vendor::Task<> Reporter::deliver(Guid subscriber, Mailbox& mailbox) {
  while (!mailbox.reports.empty()) {
    // Only now, since the port's LID may have gone to another while the Report waited.
    const vendor::Address to = address_of(subscriber, mailbox.addressee, *context_.view);
    wire::Mad report =
        wire::Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kReport, Notice::kAttribute);
    report.set(wire::Sa::kData, wire::Bytes<200>::from(mailbox.reports.front().bytes));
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
