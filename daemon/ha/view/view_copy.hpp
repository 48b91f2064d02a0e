#pragma once

#include "daemon/ha/mirror/protocol.hpp"
#include "daemon/ha/view/view_image.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::daemon {

// A standby's side of the mirror of the master's view.
class ViewCopy {
 public:
  // The master has said which is its latest.
  void note_latest(std::uint32_t number, TimePoint now);
  bool is_behind() const { return latest_ != 0 && (fetched_ != 0 || held_ != latest_); }
  bool is_whole() const { return held_ != 0 && fetched_ == 0; }

  ViewRequest next_request() const;
  // Throws Undecodable, and then starts from nothing.
  void apply(ByteView reply);

  // Nothing unless it is as new as the archive, and the master was heard at `since` or later. An older view
  // may lack ports that the archive has registrations for.
  std::optional<ViewImage> take(TimePoint since);

 private:
  ViewImage image_;
  std::uint32_t latest_ = 0;
  std::uint32_t held_ = 0;
  std::uint32_t fetched_ = 0;
  std::uint32_t next_piece_ = 0;
  TimePoint last_heard_;
};

}  // namespace ibsmd::daemon
