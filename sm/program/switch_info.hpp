#pragma once

#include "sm/sweep/context.hpp"

namespace ibsmd::sm {

inline vendor::Task<vendor::SmpVerdict> set_switch_info(Context& context, NodeIndex node,
                                                        wire::SwitchInfo wanted) {
  // Echoing this bit would clear it, and lose a change that we have yet to read.
  wanted.set(wire::SwitchInfo::kPortStateChange, false);
  const vendor::SmpTarget target = context.subnet.target(context.subnet[node].first_port);
  const auto reply = co_await context.smps.set(target, 0, wanted);
  if (reply) context.subnet[node].switch_info = wanted;
  co_return reply;
}

}  // namespace ibsmd::sm
