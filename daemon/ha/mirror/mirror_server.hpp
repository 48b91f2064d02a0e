#pragma once

#include "daemon/ha/archivist.hpp"
#include "daemon/ha/mirror/trust.hpp"
#include "sm/context.hpp"

namespace ibsmd::daemon {

// The master's side of the mirror. It answers only those who show both the SA_Key and the SM_Key.
class MirrorServer {
 public:
  MirrorServer(const sm::Services& services, Archive& archive, Archivist& archivist, const KeyRing& keys);

  // It answers from start() until stop(), which includes the handover of a master that is stopping.
  void start();
  void stop();

  bool is_mirrored_by(Lid peer) const;
  // Ends when every standby that has been mirroring holds all that there is now, or after `limit`.
  vendor::Task<> wait_for_standbys(Duration limit);

 private:
  struct Follower {
    Archive::Generation generation = 0;
    TimePoint last_heard;
  };

  void answer(const vendor::Message& request);

  sm::Services services_;
  Archive& archive_;
  Archivist& archivist_;
  const KeyRing& keys_;
  ThrottledLog log_;
  std::optional<std::uint64_t> epoch_;
  std::map<Lid, Follower> followers_;
};

}  // namespace ibsmd::daemon
