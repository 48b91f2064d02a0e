// Where nobody has written partitions, the tables that the ports hold are the only record of them.
#pragma once

#include <map>
#include <span>

#include "config/partitions.hpp"
#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

struct FoundPKeys {
  // Then each port keeps its table here, and any other is only a limited member of the default partition.
  bool is_partitioned = false;
  std::map<Guid, PKeyTable> tables;  // by port GUID

  friend bool operator==(const FoundPKeys&, const FoundPKeys&) = default;
};

// As on a fresh port, and on a fabric without partitions.
bool is_open_table(const PKeyTable& table);

// An endport as this master first met it.
struct PKeySighting {
  Guid guid;
  PKeyTable table;
  std::optional<PKeyTable> guard_table;  // of its switch port, if that enforces it
  bool is_running = false;
  bool is_on_new_switch = false;  // otherwise it was plugged in, and may bring another fabric's keys
};

// Learns from each endport once in a term. What a port holds after that is our own doing, or damage.
class PKeyFinder {
 public:
  bool has_met(Guid port) const { return was_running_.contains(port); }
  // True if `found` has changed.
  bool learn(std::span<const PKeySighting> sightings, FoundPKeys& found);

 private:
  boost::unordered_flat_map<Guid, bool> was_running_;
};

// As an administrator would write them.
std::vector<config::Partition> as_partitions(const FoundPKeys& found);

}  // namespace ibsmd::sm
