#pragma once

// Real daemons on a tiny fabric, and the properties that hold for them whatever they are given.

#include <deque>

#include "tests/fuzz/targets.hpp"
#include "tests/simulation/cluster.hpp"

namespace ibsmd::fuzz {

using namespace std::chrono_literals;

// h0 and h1 on leaf0, and h2 and h3 on leaf1, under spine0 and spine1.
sim::Topology small_fabric();

// Bits that each turn a feature on.
inline constexpr std::uint8_t kWithTenants = 1;
inline constexpr std::uint8_t kWithMKey = 2;
inline constexpr std::uint8_t kWithLmc = 4;
inline constexpr std::uint8_t kWithQos = 8;
// Its SM_Key and SA_Key are never the defaults, so that a leak shows.
config::Config config_with(std::uint8_t features);
bool shows_a_key(std::span<const std::uint8_t> bytes);

// As World's, but a daemon that spins is a Violation.
bool run_until(support::World& world, const std::function<bool()>& done, Duration limit);
void run_for(support::World& world, Duration span);

// A daemon whose port is tapped.
class Tapped {
 public:
  using Bytes = std::vector<std::uint8_t>;

  Tapped(support::World& world, sim::PortRef place, const config::Config& config,
         std::shared_ptr<daemon::Storage> storage = nullptr);
  // Prints the end of the log if an exception is on its way.
  ~Tapped();
  Tapped(const Tapped&) = delete;
  Tapped& operator=(const Tapped&) = delete;

  support::World& world() { return world_; }
  support::Manager& manager() { return manager_; }
  daemon::Daemon& daemon() { return manager_.daemon(); }
  bool is_master() const { return manager_.is_in(wire::SmState::kMaster) && manager_.has_swept(); }

  // As if it had come off the wire. Returns the transaction ID that it is given.
  std::uint64_t inject(vendor::Message request);
  // The replies to those, which never reach the fabric.
  std::multimap<std::uint64_t, Bytes> replies;
  // Sees all else that arrives, and may change it. False drops it.
  std::function<bool(vendor::Message&)> tamper;

  void require_master(Duration limit = 30s);
  // Master of a fabric that is whole.
  void require_recovery();
  // It holds no buffer for good, stops with 0, and has sent only valid requests and logged only plain text.
  void require_clean_stop();

 private:
  class Port;

  support::World& world_;
  std::deque<vendor::Message> injected_;
  std::uint32_t injections_ = 0;
  std::size_t refused_requests_ = 0;
  std::function<void()> reader_;
  support::Manager manager_;
};

// A group, a service, a subscription and an alias, for h1 and h2.
void register_hosts(support::World& world);

// Running a daemon costs far more than parsing, so only some of the texts that parse are used by one.
bool is_sampled(std::string_view input);
// Through its first sweep and some path queries.
void require_daemon_to_run(sim::Topology topology, const config::Config& config);

}  // namespace ibsmd::fuzz
