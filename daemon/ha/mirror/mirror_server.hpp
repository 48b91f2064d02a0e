#pragma once

#include "daemon/ha/archivist.hpp"
#include "daemon/ha/mirror/trust.hpp"
#include "daemon/ha/view/view_source.hpp"
#include "sm/context.hpp"

namespace ibsmd::daemon {

// The master's side of the mirror. It answers only those who show both the SA_Key and the SM_Key.
class MirrorServer {
 public:
  MirrorServer(const sm::Services& services, Archive& archive, Archivist& archivist, const KeyRing& keys);

  // It answers from start() until stop(), which includes the handover of a master that is stopping.
  void start();
  void stop();

  void offer(std::shared_ptr<const sm::View> view);
  // Null if it is of no use to another SM.
  const std::shared_ptr<const sm::View>& offered_view() const { return view_.latest(); }

  bool is_mirrored_by(Lid peer) const;
  // Whether one that is still mirroring has yet to reach this generation.
  bool has_lagging_follower(Archive::Generation wanted) const;
  // Ends when every standby that has been mirroring holds all that there is now, or after `limit`.
  vendor::Task<> wait_for_standbys(Duration limit);

 private:
  struct Follower {
    Archive::Generation generation = 0;
    TimePoint last_heard;
  };

  Trust trust_in(const vendor::Message& request);
  void answer(const vendor::Message& request);
  void answer_for_view(const vendor::Message& request);
  void send(const vendor::Message& request, ByteView payload);

  sm::Services services_;
  Archive& archive_;
  Archivist& archivist_;
  const KeyRing& keys_;
  ThrottledLog log_;
  std::optional<std::uint64_t> epoch_;
  std::map<Lid, Follower> followers_;
  ViewSource view_;
};

}  // namespace ibsmd::daemon
