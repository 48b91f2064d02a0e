#pragma once

#include "sm/context.hpp"
#include "sm/subnet/view.hpp"
#include "vendor/gmp_client.hpp"

namespace ibsmd::sm {

// Keeps the congestion control of switches and adapters in step with the settings.
//
// Its packets follow the routes, and a device may ignore the whole class. So it works from the published
// view, beside the sweeps, and no silence holds up a repair. It reads before it writes, which is also its
// audit.
class CongestionProgrammer {
 public:
  explicit CongestionProgrammer(const Services& services);

  // After each sweep of a master. The view may be null.
  void follow(std::shared_ptr<const View> view);
  // Forgets what the devices hold. It rests until the next follow().
  void stop();
  // Whether each device has the settings, or has failed twice.
  bool is_settled() const;
  // Empty unless some device lacks the settings.
  std::string complaint() const;

 private:
  struct Visit {
    std::uint32_t incarnation = 0;
    Lid lid;  // While LIDs move, another device may answer in its place.
    TimePoint next;
    unsigned failures = 0;  // in a row
    std::string complaint;
  };

  std::optional<PortIndex> find_running(Guid port) const;
  vendor::Task<> keep_programming();
  vendor::Task<> visit(Guid port);
  // Each gives what the device did wrong, if anything.
  vendor::Task<std::string> program_adapter(vendor::Address address);
  template <class Attribute, class... Block>
  vendor::Task<std::string> program(vendor::Address address, Attribute wanted, Block... block);

  Services services_;
  vendor::GmpClient client_;
  std::shared_ptr<const View> view_;
  config::Congestion settings_;
  Key key_;
  bool has_ended_round_ = false;
  boost::unordered_flat_map<Guid, Visit> visits_;
  vendor::Signal has_new_view_;
  vendor::Task<> task_;
};

}  // namespace ibsmd::sm
