#pragma once

#include <functional>
#include <ostream>

#include "vendor/sim/fabric.hpp"

namespace ibsmd::support {

// EXPECT_TRUE(verdict) prints the explanation when it fails.
struct Verdict {
  std::string failure;  // empty if all is well

  explicit operator bool() const { return failure.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const Verdict& verdict) {
    return out << (verdict ? "no fault found" : verdict.failure);
  }
};

// The SL with which an endport sends to a LID. Nothing if it has no path there.
using SlChoice = std::function<std::optional<Sl>(sim::PortRef source, Lid destination)>;

// Whose packets count towards credit loops.
enum class Traffic { kBetweenHosts, kBetweenAllEndports };

struct MulticastDelivery {
  std::map<sim::PortRef, std::size_t> copies;  // by receiving endport; the sender's own loopback is left out
  Verdict loop_free;
};

// Judges a fabric by the state of its nodes alone, as it is at each call. The subnet is what an SM at
// `viewpoint` could find: all that links lead to, short of silent nodes and those ignored.
class Judge {
 public:
  explicit Judge(const sim::Fabric& fabric) : Judge(fabric, fabric.topology().origin()) {}
  Judge(const sim::Fabric& fabric, sim::PortRef viewpoint) : nodes_(fabric.nodes()), viewpoint_(viewpoint) {}

  Judge& ignore(sim::NodeId node) {
    ignored_.push_back(node);
    return *this;
  }
  std::vector<sim::PortRef> endports() const;

  // The next four together.
  Verdict whole() const;
  // Links are Active, and both ends agree on the MTU and the VLs.
  Verdict links_ready() const;
  // Every endport has LIDs of its own, aligned to its LMC.
  Verdict lids_sound() const;
  // All endports name the same master, which is one of them.
  Verdict one_master() const;
  // The tables lead from every endport to every LID.
  Verdict all_reachable() const;

  // For any LID in any switch's table. Missing routes and dead links are no fault here.
  Verdict no_forwarding_loop() const;
  // Of unicast and multicast together, over the links that are Active. Without `sl`, all packets are taken to
  // share one VL.
  Verdict no_credit_loop(const SlChoice& sl = {}, Traffic traffic = Traffic::kBetweenHosts) const;

  // Follows one packet through the multicast tables. With `pkey`, partitions apply as well.
  MulticastDelivery multicast(sim::PortRef sender, Lid mlid, std::optional<PKey> pkey = std::nullopt) const;
  // Whether some key in the table of `from` carries a data packet to `to`, and is accepted there.
  Verdict can_send(sim::PortRef from, sim::PortRef to) const;
  // Whether either can send to the other.
  Verdict can_talk(sim::PortRef one, sim::PortRef other) const;

 private:
  // Each port of the subnet that is an endport or has a link within it.
  std::vector<sim::PortRef> ports() const;
  // Endports on one switch share their routes, so one stands for all.
  std::vector<sim::PortRef> one_per_switch(const std::vector<sim::PortRef>& endports) const;
  bool is_left_out(sim::NodeId node) const;

  const sim::Nodes& nodes_;
  sim::PortRef viewpoint_;
  std::vector<sim::NodeId> ignored_;
};

}  // namespace ibsmd::support
