#pragma once

#include "tests/simulation/chaos/cloud.hpp"
#include "tests/simulation/chaos/promises.hpp"
#include "tests/simulation/chaos/stranger.hpp"
#include "vendor/topology/dice.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::chaos {

// A host that runs an SM.
struct Seat {
  std::string host;
  sim::PortRef place;
  std::uint8_t priority = 0;
  config::Config file;  // without the priority
  support::Manager* manager = nullptr;
  bool is_hung = false;
  bool is_crashing = false;  // it dies when the present event ends
};

// Hosts that may talk among themselves, and never with another tenant's.
struct Tenant {
  std::vector<sim::PortRef> hosts;
  std::vector<PKey> keys;  // any of its partitions in a file has one of these
};

// A fabric, its configuration and one to three running SMs, all chosen by a seed.
class Site {
 public:
  explicit Site(std::uint64_t seed);

  // Starts or continues the process, as need be.
  void revive(Seat& seat);
  void hang(Seat& seat);
  // Changes a setting in `config`, and writes that to every SM's file. Each reads it when it next starts or
  // reloads.
  void edit_config();
  // The same for the partitions and one file alone, so that the others are stale.
  void edit_partitions_of(Seat& seat);
  void write_every_file();
  // Adds a line to the story.
  void tell(std::string_view text);
  // What has happened, and the log of each SM that has run.
  std::string story() const;

  template <class Items>
  auto& any_of(Items& items) {
    return items[dice.below(std::size(items))];
  }

  sim::Dice dice;
  support::Cluster cluster;
  sim::Fabric& fabric = cluster.fabric();
  std::vector<sim::PortRef> trunks = sim::trunks(fabric.topology());
  std::vector<sim::PortRef> hosts;
  std::vector<Seat> seats;
  std::vector<Tenant> tenants;  // none if the subnet has no partitions
  config::Config config;
  // Then its disks do not fail: an M_Key that no SM remembers locks them all out.
  bool may_change_m_key = dice.chance(0.25);

  std::set<sim::PortRef> flooders;  // hosts that have flooded the SA
  // A reply has been corrupted, or a cable on a directed route moved. No SM can know of
  // either in time, so from then on its Sets are not judged, and it is held only to recover.
  bool has_misled = false;
  bool has_swapped_hosts = false;
  bool has_corrupted = false;  // and so the mirror may have carried anything
  std::vector<std::pair<sim::PortRef, sim::PortRef>> swapped_trunks;
  // The pairs of hosts, the lower first, that some file has let talk.
  std::set<std::pair<sim::PortRef, sim::PortRef>> ever_allowed;
  bool has_guests = fabric.node(fabric.topology().origin().node).capabilities.virtualization;
  bool takes_commands = false;  // its keys are good enough for tenants
  Promises promises{*this};
  Cloud cloud{*this};
  std::optional<Stranger> stranger;

 private:
  void choose_config();
  void choose_engine();
  void choose_partitions();
  config::Config config_of(const Seat& seat) const;

  TimePoint began_ = cluster.now();
  std::string story_;
  std::vector<std::pair<std::string, const support::Manager*>> processes_;
};

// Whether the list puts them in one partition, with one as a full member.
bool share_a_partition(const std::vector<config::Partition>& partitions, Guid one, Guid other);

inline constexpr std::uint16_t kGroupsInUse = 3;

}  // namespace ibsmd::chaos
