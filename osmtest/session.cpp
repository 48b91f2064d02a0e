#include "osmtest/session.hpp"

#include "vendor/wire/attributes.hpp"

namespace ibsmd::osmtest {
namespace {

using wire::Mad;

constexpr int kRetries = 2;
// The kernel does not report every failure.
constexpr std::chrono::seconds kDeadlineGrace{5};
constexpr std::chrono::milliseconds kRecheckInterval{50};

}  // namespace

std::optional<vendor::Message> Session::ask(const vendor::Address& to, const Mad& request) {
  if (surroundings_.is_interrupted()) throw Interruption();
  return insist(to, request);
}

std::optional<vendor::Message> Session::insist(const vendor::Address& to, Mad request) {
  request.set(Mad::kOwnTransaction, ++last_transaction_);
  const std::chrono::milliseconds timeout = timeout_of(request);
  const vendor::SendResult result = surroundings_.port.send(to, request.bytes, {timeout, kRetries});
  require(result == vendor::SendResult::kSent, "{} refuses to send; see `dmesg`",
          surroundings_.port.identity().name);

  const TimePoint deadline = now() + timeout * (kRetries + 1) + kDeadlineGrace;
  while (std::optional<vendor::Message> outcome = receive(deadline)) {
    if (outcome->mad[Mad::kOwnTransaction] != last_transaction_) continue;
    return outcome->timed_out ? std::nullopt : std::move(outcome);
  }
  return std::nullopt;
}

// The kernel gives up on a table that is still arriving when its request's last try ends.
std::chrono::milliseconds Session::timeout_of(const Mad& request) const {
  if (request[Mad::kMethod] != wire::Method::kGetTable) return options_.timeout;
  return std::max(options_.timeout, std::chrono::milliseconds(options_.patience) / (kRetries + 1));
}

wire::SmpData Session::read(const wire::DirectedPath& path, wire::AttributeId attribute,
                            std::uint32_t modifier) {
  Mad request = Mad::request(wire::MadClass::kSubnetDirected, wire::Method::kGet, attribute, modifier);
  path.write_to(request.set(wire::Smp::kMKey, options_.m_key));
  const std::optional<vendor::Message> reply = ask({}, request);
  if (reply && reply->mad[Mad::kStatus] == wire::Status::kOk) return reply->mad[wire::Smp::kData];
  fail("the node at directed route {} {} {}{}", path.text(), reply ? "refuses" : "does not answer",
       wire::smp_attribute_name(attribute), reply ? "" : "; if it has an M_Key, give --m-key");
}

void Session::eventually(const std::function<void()>& check) {
  const TimePoint deadline = now() + options_.patience;
  while (true) {
    const bool is_last_try = now() >= deadline;
    try {
      return check();
    } catch (const Failure&) {
      if (is_last_try) throw;
    }
    for (const TimePoint next_try = now() + kRecheckInterval; receive(next_try);) {
    }
    if (surroundings_.is_interrupted()) throw Interruption();
  }
}

std::optional<vendor::Message> Session::receive(TimePoint deadline) {
  vendor::Port& port = surroundings_.port;
  for (vendor::Message message;;) {
    const vendor::ReceiveResult result = port.receive(message);
    require(result != vendor::ReceiveResult::kDeviceGone, "{} has gone; see `dmesg`", port.identity().name);
    if (result == vendor::ReceiveResult::kEmpty) {
      if (now() >= deadline) return std::nullopt;
      surroundings_.wait(deadline);
    } else if (message.timed_out || wire::is_response(message.mad[Mad::kMethod])) {
      return message;
    } else if (message.mad[Mad::kMethod] == wire::Method::kReport) {
      reports_.push_back(wire::Notice::from(message.mad[wire::Sa::kData].bytes));
      const Mad acknowledgement = message.mad.response();
      port.send(message.address, acknowledgement.bytes, {});
    }
  }
}

}  // namespace ibsmd::osmtest
