#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "config/config.hpp"
#include "sa/context.hpp"
#include "sa/limits.hpp"
#include "sa/problem.hpp"
#include "sm/multicast/groups.hpp"
#include "sm/subnet/view.hpp"
#include "vendor/gmp_client.hpp"
#include "vendor/log.hpp"
#include "vendor/vl15_queue.hpp"
#include "vendor/wire/notice.hpp"

namespace ibsmd::sa {

// The subnet administrator. Everything that it is given must outlive it; `config` may change meanwhile.
class Administrator {
 public:
  // Every SM of the subnet, this one included, by port GUID.
  using ManagerSource = std::function<std::vector<std::pair<Guid, wire::SmInfo>>()>;

  // The most pool buffers that it ever holds.
  static constexpr std::size_t kMaxBuffers = kMaxPendingRequests;

  Administrator(vendor::Reactor& reactor, vendor::Dispatcher& dispatcher, vendor::Vl15Queue& smps,
                sm::multicast::Groups& groups, const config::Config& config, Log& log);
  ~Administrator();
  Administrator(const Administrator&) = delete;
  Administrator& operator=(const Administrator&) = delete;

  // Answers from this view from now on. Ports that it lacks lose their groups and subscriptions.
  void publish(std::shared_ptr<const sm::View> view);
  // Drops all pending work and buffers, and stays silent until the next publish().
  void withdraw();
  // Reports a device's trap to its subscribers.
  void forward_trap(const wire::Notice& notice);
  void set_manager_source(ManagerSource source);

  // Refused joins and a shortage of MLIDs, while they last. None while it is silent.
  std::vector<Problem> problems() const;
  // Gets the GUIDs of ports that should be sent ClientReregister. It is called from a timer or from
  // publish().
  void on_reregistration_wanted(std::function<void(const std::vector<Guid>&)> handler);
  // The hosts have just been told to register again. Drops each of their present memberships that they do not
  // renew in time, except those made by proxy. withdraw() ends the wait, and drops none.
  void expect_renewals(Duration within);
  // Before that, if the hosts are told early: the joins that come from now on count as renewals.
  void note_members_to_renew();

  // For storing and restoring what hosts have registered.
  Context& context();
  void restore_alias(AliasSlot slot, Guid alias);

  const Counters& counters() const;
  // The dispatcher has one reply handler for each class, so all who send SA requests share this client.
  vendor::GmpClient& client();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace ibsmd::sa
