#pragma once

#include <deque>
#include <list>
#include <map>
#include <set>

#include "vendor/vl15_queue.hpp"
#include "vendor/wire/port_info.hpp"

namespace ibsmd::daemon {

// What a sweep would have written.
struct RehearsedSets {
  std::map<wire::AttributeId, std::size_t> count;
  std::set<std::string> restarted_hosts;  // by directed path
};

// A port on which a sweep can be tried out. Its Gets go to the fabric through the daemon's own queue. Its
// Sets go nowhere: they are counted and answered as a node would, and later Gets show them.
class RehearsalPort final : public vendor::Port {
 public:
  RehearsalPort(vendor::Reactor& reactor, vendor::Vl15Queue& fabric, vendor::PortIdentity identity,
                RehearsedSets& sets)
      : fabric_(fabric), identity_(std::move(identity)), sets_(sets), readable_(reactor) {}

  const vendor::PortIdentity& identity() const override { return identity_; }
  void claim_is_sm() override { throw vendor::PortError("a rehearsal is no subnet manager"); }
  vendor::SendResult send(const vendor::Address& to, std::span<const std::uint8_t> bytes,
                          vendor::Patience patience) override;
  vendor::ReceiveResult receive(vendor::Message& into) override;
  void when_readable(std::function<void()> handler) override;

 private:
  using Subject = std::tuple<std::string, wire::AttributeId, std::uint32_t>;  // path, attribute and modifier
  struct Held {
    wire::SmpData data;
    bool is_rehearsed = false;
  };

  vendor::Task<> read(wire::Mad request, wire::DirectedPath path, std::chrono::milliseconds timeout);
  void pretend(const wire::Mad& request, const wire::DirectedPath& path);
  template <class Attribute>
  void amend(const wire::DirectedPath& path, std::uint32_t modifier, auto field, auto value);
  void restart_facing_port(const wire::Mad& request);
  void deliver(vendor::Message message);

  vendor::Vl15Queue& fabric_;
  vendor::PortIdentity identity_;
  RehearsedSets& sets_;
  std::map<Subject, Held> held_;
  PortNumber port_facing_us_ = 0;
  std::deque<vendor::Message> replies_;
  std::function<void()> on_readable_;
  vendor::Timer readable_;
  std::list<vendor::Task<>> reads_;
};

}  // namespace ibsmd::daemon
