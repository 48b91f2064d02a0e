#pragma once

#include "daemon/ha/mirror/protocol.hpp"
#include "daemon/ha/view/view_image.hpp"

namespace ibsmd::daemon {

// The master's side of the mirror of its view. It keeps the view that each standby has, to send the
// difference.
class ViewSource {
 public:
  // Null for one that no other SM could answer from.
  void offer(std::shared_ptr<const sm::View> view);
  const std::shared_ptr<const sm::View>& latest() const { return latest_.view; }
  // Zero if there is none.
  std::uint32_t latest_number() const { return latest_.view ? latest_.number : 0; }

  // Nothing if there is no view, or too many standbys ask.
  std::optional<ByteString> answer(Lid standby, const ViewRequest& request);
  bool has_sent_one_to(Lid standby) const;
  void forget(Lid standby) { transfers_.erase(standby); }

 private:
  struct Numbered {
    std::shared_ptr<const sm::View> view;
    std::uint32_t number = 0;
  };
  struct Transfer {
    Numbered base;
    Numbered target;
    bool has_ended_one = false;
  };

  Numbered latest_;
  std::map<Lid, Transfer> transfers_;
};

}  // namespace ibsmd::daemon
