#pragma once

#include "vendor/task.hpp"
#include "vendor/vl15_queue.hpp"

namespace ibsmd::sm {

// A Set that counts only if `is_kept(reply)` says that the device now holds what was sent. A reply that
// differs may be garbled, or no true echo, so a Get has the last word.
template <class Attribute, class IsKept>
vendor::Task<vendor::SmpReply<Attribute>> checked_set(vendor::Vl15Queue& smps, vendor::SmpTarget target,
                                                      std::uint32_t modifier, Attribute data,
                                                      IsKept is_kept) {
  auto reply = co_await smps.set(target, modifier, data);
  if (!reply || is_kept(reply.data)) co_return reply;
  reply = co_await smps.get<Attribute>(target, modifier);
  if (reply && !is_kept(reply.data)) reply.outcome = vendor::SmpOutcome::kNotKept;
  co_return reply;
}

}  // namespace ibsmd::sm
