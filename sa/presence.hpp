#pragma once

// When a port counts as having come or gone.

#include "sm/subnet/view.hpp"

namespace ibsmd::sa {

inline bool is_in_service(const sm::View& view, sm::PortIndex port) {
  return view.subnet()[port].state() == wire::PortState::kActive || view.subnet().node_of(port).is_switch();
}

inline bool is_in_service(const sm::View& view, Guid guid) {
  const auto port = view.find_endport(guid);
  return port && is_in_service(view, *port);
}

// It has left, or its link has been down since `before`, which may be null. A host then forgets its joins and
// subscriptions, and does not withdraw them.
inline bool has_dropped_out(const sm::View* before, const sm::View& view, Guid guid) {
  const auto port = view.find_endport(guid);
  return !port || (!is_in_service(view, *port) && before != nullptr && is_in_service(*before, guid));
}

}  // namespace ibsmd::sa
