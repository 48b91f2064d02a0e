#pragma once

#include "tests/support/world.hpp"

namespace ibsmd::support {

// A program on a host that sends one request at a time, and runs the World until it has the outcome.
// An empty outcome is a timeout. A send that the port refuses throws.
class Client {
 public:
  Client(World& world, sim::PortRef endport, vendor::PortRole role = vendor::PortRole::kClient);
  Client(World& world, std::string_view node, vendor::PortRole role = vendor::PortRole::kClient)
      : Client(world, world.fabric().endport(node), role) {}
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // Any request. It is given a transaction ID.
  std::optional<vendor::Message> ask(const vendor::Address& to, std::span<const std::uint8_t> request);
  // To the master SM that this port knows of.
  std::optional<vendor::Message> ask_sa(const wire::Mad& request) { return ask(sa_address(), request.bytes); }
  vendor::Address sa_address() const;

  std::optional<wire::Mad> smp(const wire::DirectedPath& path, wire::Method method,
                               wire::AttributeId attribute, std::uint32_t modifier = 0,
                               const wire::SmpData& data = {});
  // A shortest path over the links that are up, which enters an adapter by the given port.
  wire::DirectedPath path_to(sim::PortRef target) const;

  // These two take the directed path to `target`. get() is also empty if it is refused.
  template <class Attribute>
  std::optional<Attribute> get(sim::PortRef target, std::uint32_t modifier = 0) {
    const auto reply = smp(path_to(target), wire::Method::kGet, Attribute::kAttribute, modifier);
    if (!reply || (*reply)[wire::Mad::kStatus] != wire::Status::kOk) return std::nullopt;
    return Attribute::from((*reply)[wire::Smp::kData].bytes);
  }
  template <class Attribute>
  std::optional<wire::Status> set(sim::PortRef target, const Attribute& value, std::uint32_t modifier = 0) {
    const auto reply = smp(path_to(target), wire::Method::kSet, Attribute::kAttribute, modifier,
                           wire::SmpData::from(value.bytes));
    return reply ? std::optional((*reply)[wire::Mad::kStatus]) : std::nullopt;
  }

  vendor::Port& port() { return *port_; }

  vendor::Patience patience{std::chrono::milliseconds(500), 1};
  Key m_key;
  bool acknowledges_reports = true;

  // Collected whenever the World runs.
  std::vector<wire::Notice> reports;
  // All else that ask() was not waiting for.
  std::vector<vendor::Message> other_messages;
  // Also sees each of those, and may answer it through port().
  std::function<void(const vendor::Message&)> on_message;

 private:
  void read_port();
  void take(vendor::Message message);

  World& world_;
  sim::PortRef place_;
  vendor::Reactor reactor_;
  std::unique_ptr<vendor::Port> port_;
  std::uint32_t transaction_ = 0x4000'0000;  // clear of those that a test picks by hand
  bool waiting_ = false;
  std::optional<vendor::Message> reply_;
};

}  // namespace ibsmd::support
