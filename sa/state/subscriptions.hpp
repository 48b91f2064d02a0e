#pragma once

#include <map>
#include <vector>

#include "vendor/port.hpp"
#include "vendor/wire/notice.hpp"
#include "vendor/wire/sa_records.hpp"

namespace ibsmd::sa {

// One of the programs on a port. Those of virtual functions may share a QP number, and differ in their GUID.
struct Recipient {
  std::uint32_t qp = 0;
  Guid guid;

  friend auto operator<=>(const Recipient&, const Recipient&) = default;
};

// It holds no LID and no P_Key index, so it stays true when those change, and on another SM.
struct Subscription {
  wire::InformInfo info;  // with the QP that it came from
  bool trusted = false;
  Sl sl;
  PKey pkey;
  std::optional<vendor::GlobalRoute> global_route;

  Recipient recipient(Guid port) const {
    return {info[wire::InformInfo::kQp], global_route ? global_route->gid.guid : port};
  }
};

// These tell of keys, so they are for trusted subscribers alone.
constexpr bool is_security_trap(wire::TrapNumber trap) {
  return trap >= wire::TrapNumber::kBadMKey && trap <= wire::TrapNumber::kBadPKeyAtSwitch;
}

// By the subscriber's port GUID.
class Subscriptions {
 public:
  const std::map<Guid, std::vector<Subscription>>& all() const { return by_port_; }

  std::vector<Subscription> of(Guid port) const {
    const auto found = by_port_.find(port);
    return found == by_port_.end() ? std::vector<Subscription>() : found->second;
  }

  // Replaces all of a port's. Every change passes through here.
  void put(Guid port, std::vector<Subscription> subscriptions) {
    ++revision_;
    by_port_.erase(port);
    if (!subscriptions.empty()) by_port_.emplace(port, std::move(subscriptions));
  }
  // Changes with every put().
  std::uint64_t revision() const { return revision_; }

 private:
  std::uint64_t revision_ = 0;
  std::map<Guid, std::vector<Subscription>> by_port_;
};

}  // namespace ibsmd::sa
