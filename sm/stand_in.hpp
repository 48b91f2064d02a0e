#pragma once

#include "sm/context.hpp"
#include "sm/policy/found_pkeys.hpp"
#include "sm/subnet/former_view.hpp"
#include "sm/subnet/view.hpp"

namespace ibsmd::sm {

// Lets the SA answer from the last master's view while a new master's first sweep reads every table.
//
// The view is trusted for the cabling between switches and for their tables, and only while no switch shows a
// change there. Who holds a LID, and which P_Keys, is read from each port again.
class StandIn {
 public:
  StandIn(const Services& services, FormerView former);

  // Reads only. False if the fabric is no longer as the view says.
  vendor::Task<bool> confirm();
  const Subnet& subnet() const { return subnet_; }

  // The rest is for a master. Null if its own port cannot be made ready.
  vendor::Task<std::shared_ptr<const View>> make_view(const FoundPKeys& found);
  // Tells the ports who the master is, and to register again. Returns those that have taken it.
  vendor::Task<std::vector<Guid>> announce();

 private:
  bool find_own_port();
  vendor::Task<bool> confirm_switches();
  std::size_t count_active_trunks() const;
  vendor::Task<> confirm_endport(PortIndex port);
  vendor::Task<> confirm_idle(PortIndex port);
  vendor::Task<bool> read_pkeys(PortIndex port);
  vendor::Task<bool> join_default_partition(PortIndex port);
  vendor::Task<> announce_to(PortIndex port, std::vector<Guid>& told);
  bool is_running(PortIndex port) const;
  void object(std::string reason);

  Context context_;
  Subnet& subnet_ = context_.subnet;
  std::shared_ptr<const routing::Routes> routes_;
  Lid former_master_;
  std::size_t silent_ports_ = 0;
  std::string objection_;
};

}  // namespace ibsmd::sm
