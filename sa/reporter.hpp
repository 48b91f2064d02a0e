#pragma once

#include <deque>
#include <map>

#include "sa/context.hpp"
#include "vendor/gmp_client.hpp"

namespace ibsmd::sa {

// Turns events into Reports. Each subscriber has a queue of its own, with one Report on the wire, so
// its Reports come in order and a dead one holds up nobody.
class Reporter {
 public:
  Reporter(Context& context, vendor::GmpClient& client) : context_(context), client_(client) {}

  // Reports the ports that came and went since `before`, which may be null, and ends the subscriptions of
  // those that went.
  void follow(const sm::View* before);
  void report_group(wire::TrapNumber trap, const sm::multicast::Group& group);
  void forward(wire::Notice notice);
  // The port has shown that it lives, so it is no longer passed over.
  void revive(Guid subscriber);
  void stop();

 private:
  struct Event {
    wire::Notice notice;
    // A subscriber must share a partition with the port, and be a member of the group's.
    std::optional<sm::Port> port;
    std::optional<PKey> group_pkey;
  };

  struct Mailbox {
    std::deque<std::pair<vendor::Address, wire::Notice>> reports;
    Duration backoff{};
    TimePoint deaf_until;
    vendor::Task<> delivery;
  };

  static bool wants(const Subscription& subscription, const Event& event);
  static bool may_see(const sm::Port& subscriber, const Event& event);

  wire::Notice own_notice(wire::TrapNumber trap, Gid subject) const;
  void report_ports_only_in(const sm::View& view, const sm::View& other, wire::TrapNumber trap);
  void raise(Event event);
  vendor::Task<> distribute();
  void post(Guid subscriber, std::span<const Subscription> subscriptions, const Event& event);
  vendor::Task<> deliver(Guid subscriber, Mailbox& mailbox);
  void discard_reports(Mailbox& mailbox);

  Context& context_;
  vendor::GmpClient& client_;
  std::deque<Event> events_;
  std::map<Guid, Mailbox> mailboxes_;
  std::size_t queued_reports_ = 0;
  vendor::Task<> distribution_;
};

}  // namespace ibsmd::sa
