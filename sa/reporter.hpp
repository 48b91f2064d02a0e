#pragma once

#include <deque>
#include <map>

#include "sa/context.hpp"
#include "vendor/gmp_client.hpp"

namespace ibsmd::sa {

// Turns events into Reports. Each recipient has a queue of its own, with one Report on the wire, so
// its Reports come in order and a dead one holds up nobody.
class Reporter {
 public:
  Reporter(Context& context, vendor::GmpClient& client) : context_(context), client_(client) {}

  // Reports the ports that came and went since `before`, which may be null, and ends the subscriptions of
  // those that went.
  void follow(const sm::View* before);
  void report_group(wire::TrapNumber trap, const wire::McMemberRecord& group);
  void forward(wire::Notice notice);
  // As Subscriptions::put. The port has shown that it lives, so it is no longer passed over.
  void set_subscriptions(Guid port, std::vector<Subscription> subscriptions);
  // Whether the last Report to its recipient went unanswered.
  bool is_unanswered(Guid port, const Subscription& subscription) const;
  void stop();

 private:
  struct Event {
    wire::Notice notice;
    // A subscriber must share a partition with the port, and be a member of the group's.
    std::optional<sm::Port> port;
    std::optional<PKey> group_pkey;
  };

  struct Mailbox {
    Subscription addressee;
    std::deque<wire::Notice> reports;
    std::uint64_t last_event = 0;  // the number of the last one that was meant for it
    Duration backoff{};
    TimePoint deaf_until;
    vendor::Task<> delivery;
  };
  using Mailboxes = std::map<Recipient, Mailbox>;

  static bool wants(const Subscription& subscription, const Event& event);
  static bool may_see(const sm::Port& subscriber, const Event& event);

  wire::Notice own_notice(wire::TrapNumber trap, Gid subject) const;
  void report_ports_only_in(const sm::View& view, const sm::View& other, wire::TrapNumber trap);
  void raise(Event event);
  vendor::Task<> distribute();
  void post(Guid subscriber, std::span<const Subscription> subscriptions, const Event& event);
  bool has_room(const Mailboxes& of_port) const;
  vendor::Task<> deliver(Guid subscriber, Mailbox& mailbox);
  void discard_reports(Mailbox& mailbox);

  Context& context_;
  vendor::GmpClient& client_;
  std::deque<Event> events_;
  std::uint64_t event_number_ = 0;       // of the one being distributed
  std::map<Guid, Mailboxes> mailboxes_;  // only of ports that have subscriptions, and so are in the view
  std::size_t queued_reports_ = 0;
  vendor::Task<> distribution_;
};

}  // namespace ibsmd::sa
