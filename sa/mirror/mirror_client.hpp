#pragma once

#include "sa/mirror/archivist.hpp"
#include "sm/sweep/context.hpp"

namespace ibsmd::sa {

// A standby's side of the mirror: keeps the archive a copy of the master's.
class MirrorClient {
 public:
  MirrorClient(const sm::Services& services, vendor::GmpClient& client, Archive& archive,
               Archivist& archivist)
      : services_(services), client_(client), archive_(archive), archivist_(archivist) {}

  // One attempt. It ends at once if the local port knows of no master but itself.
  vendor::Task<> fetch_once();
  // Until it is destroyed.
  vendor::Task<> follow();

  void set_config_digest(std::uint32_t digest) { config_digest_ = digest; }
  // When the archive was last known to equal the master's.
  std::optional<TimePoint> last_success() const { return last_success_; }
  bool config_differs() const { return config_differs_; }

 private:
  enum class Outcome : std::uint8_t { kFailed, kUnchanged, kChanged, kByQueries };

  vendor::Task<Outcome> fetch(std::chrono::milliseconds timeout);
  vendor::Task<std::optional<vendor::Address>> find_master();
  vendor::Task<> find_default_pkey(vendor::SmpTarget self);
  vendor::Task<Outcome> fetch_archive(vendor::Address master, std::chrono::milliseconds timeout);
  Outcome apply(const vendor::Message& reply);

  sm::Services services_;
  vendor::GmpClient& client_;
  Archive& archive_;
  Archivist& archivist_;
  std::uint32_t config_digest_ = 0;
  std::uint16_t pkey_index_ = 0;
  std::uint64_t epoch_ = 0;
  Archive::Generation generation_ = 0;
  Lid ibsmd_master_;    // the last that has answered as ibsmd does
  Lid foreign_master_;  // the last that was mirrored by SA queries
  unsigned rounds_by_queries_ = 0;
  std::optional<TimePoint> last_success_;
  bool config_differs_ = false;
};

}  // namespace ibsmd::sa
