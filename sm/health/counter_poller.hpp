#pragma once

#include <map>
#include <set>
#include <string>

#include "sm/context.hpp"
#include "sm/health/tallies.hpp"
#include "sm/subnet/view.hpp"
#include "vendor/gmp_client.hpp"

namespace ibsmd::sm {

// The error counters of one port that have been found three quarters full.
struct FullCounters {
  std::string port_name;
  ErrorCounts values;  // each as it last stood while it was that full; zero for the others
  std::uint64_t resets = 0;
};

// Reads the counters of every cabled port, round after round, at a pace that no device feels.
class CounterPoller {
 public:
  using GrowthHandler = std::function<void(Place, const ErrorGrowth&)>;

  struct Counters {
    std::uint64_t rounds = 0;
    std::uint64_t readings = 0;
    std::uint64_t failures = 0;
    std::uint64_t resets = 0;
    // Of all ports together.
    ErrorCounts errors;
    std::uint64_t transmitted_bytes = 0;
    std::uint64_t wait_ticks = 0;
  };

  // `view` is whichever is the newest; it is not null between start() and stop().
  CounterPoller(const Services& services, const std::shared_ptr<const View>& view, GrowthHandler on_growth);

  // Starts a round now, if the configuration wants any.
  void start();
  void stop();
  // Reads this port ahead of its turn.
  void look_soon(Place place);
  // The same, at once. False if the port did not answer.
  vendor::Task<bool> poll_port(Place place);
  // Its next reading will say that it has retrained.
  void note_link_up(Place place);

  const Counters& counters() const { return counters_; }
  // Null if the port's node has not answered. Valid until the reactor's next event.
  const PortTally* tally(Place place) const { return tallies_.find(place); }
  const Tallies& tallies() const { return tallies_; }
  // It outlasts stop(), since a reset leaves no other trace. The log has the ports beyond the limit.
  static constexpr std::size_t kMostFullPorts = 4096;
  const std::map<Place, FullCounters>& full_counters() const { return full_counters_; }

 private:
  struct Device {
    bool has_extended_counters = false;
    bool has_wide_wait = false;
    bool has_narrow_wait = false;  // and no wide one
  };

  vendor::Task<> poll_in_rounds();
  vendor::Task<> poll_suspects();
  vendor::Task<> poll_node(Guid node);
  vendor::Task<bool> meet_device(Place place);
  vendor::Task<bool> read_errors(Place place);
  vendor::Task<> read_traffic(Place place);
  void record_full_counters(Place place, std::uint16_t already_logged);
  vendor::Task<> reset_full_counters(Place place);
  template <class Attribute>
  vendor::Task<std::optional<Attribute>> ask(Place place, wire::Method method, Attribute payload);
  std::optional<vendor::Address> address_of(Place place) const;
  Device device_at(Place place) const;
  Duration pause_between_ports() const;

  Services services_;
  const std::shared_ptr<const View>& view_;
  GrowthHandler on_growth_;
  vendor::GmpClient client_;
  Counters counters_;
  boost::unordered_flat_map<Guid, Device> devices_;
  Tallies tallies_;
  std::map<Place, FullCounters> full_counters_;
  std::set<Place> suspects_;
  vendor::Signal has_suspects_;
  vendor::Task<> rounds_;
  vendor::Task<> closer_looks_;
};

// The port at `place`, if it is there and has a cable.
std::optional<PortIndex> find_cabled_port(const Subnet& subnet, Place place);

}  // namespace ibsmd::sm
