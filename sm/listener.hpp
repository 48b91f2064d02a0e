#pragma once

#include "sm/subnet/place.hpp"
#include "sm/subnet/view.hpp"
#include "vendor/clock.hpp"
#include "vendor/task.hpp"
#include "vendor/wire/notice.hpp"

namespace ibsmd::sm {

struct Cable {
  Place one;
  Place other;
  std::string name;  // "leaf1[20] - spine1[2]"
  // For one that is lost: it lies behind a fault, or leads to a silent node, and may well be up.
  bool is_only_out_of_sight = false;
};

// Whether either end of a lost cable shows that its link has been down.
bool has_gone_down(const Cable& cable, const Subnet& now);

// What a discovery has found changed. A cable that went and came back between two looks is in both lists.
struct CableChanges {
  std::vector<Cable> lost;
  std::vector<Cable> gained;

  bool empty() const { return lost.empty() && gained.empty(); }
};

struct SweepReport {
  std::size_t hosts = 0;
  std::size_t switches = 0;
  std::uint64_t smps = 0;
  std::uint64_t table_blocks = 0;
  Duration duration{};
  std::vector<std::string> problems;  // with none, the subnet is up; otherwise it is degraded
};

// What the subnet manager tells the layers above it.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_state(wire::SmState state) = 0;
  // The local port has no link, so there is nothing to manage yet.
  virtual void on_link_down() = 0;
  virtual void on_link_up() = 0;
  // An administrator has chosen this SM as master, and it needs this priority to stay so.
  virtual void on_appointed(std::uint8_t priority) = 0;
  // These come only from a master.
  virtual void on_view(std::shared_ptr<const View> view) = 0;
  virtual void on_sweep(const SweepReport& report) = 0;
  virtual void on_cables(const CableChanges& changes) = 0;
  virtual void on_trap(const wire::Notice& notice) = 0;
  virtual void on_guid_to_lid_changed() = 0;
  // Awaited in each sweep between discovery and programming, so that the settings to use are in force.
  virtual vendor::Task<> before_programming(const Subnet& subnet) = 0;
  // Awaited before a StandIn makes its view, for the same reason.
  virtual vendor::Task<> before_standing_in() = 0;
  // The SA answers from this until the first on_view(), and the hosts are about to be told to register again.
  virtual void on_stand_in(std::shared_ptr<const View> view) = 0;
  // The P_Keys have been programmed, but no view can follow.
  virtual void on_stand_in_outdated() = 0;
  // Awaited before a handover, so that the heir can learn all that we know.
  virtual vendor::Task<> before_handover() = 0;
};

}  // namespace ibsmd::sm
