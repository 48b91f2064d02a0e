#pragma once

#include "sm/lid/lid_assignment.hpp"
#include "sm/multicast/groups.hpp"
#include "sm/policy/found_pkeys.hpp"
#include "sm/policy/m_keys.hpp"
#include "sm/program/route_marks.hpp"
#include "sm/subnet/place.hpp"

namespace ibsmd::sm {

// What outlasts a term as master.
struct PersistentState {
  GuidToLid lids;
  multicast::Groups groups;
  // Cables, by either end, and whole switches that routes keep off wherever there is another way.
  std::set<Place> drained;    // by the administrator
  std::set<Place> held_down;  // for their errors
  FoundPKeys found_pkeys;
  std::uint64_t found_pkeys_revision = 0;  // changes with them
  RouteMarks route_marks;                  // none while the routes are another SM's
  KnownMKeys m_keys;
  // The routing settings have changed since the switches were programmed, so their tables are not adopted.
  bool wants_new_routes = false;
  // LIDs are yet to be given afresh, as the configuration demands of a start.
  bool wants_new_lids = false;
};

}  // namespace ibsmd::sm
