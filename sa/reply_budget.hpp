#pragma once

#include <unordered_map>

#include "sa/limits.hpp"
#include "vendor/clock.hpp"
#include "vendor/wire/types.hpp"

namespace ibsmd::sa {

// The kernel keeps a reply until it has been acknowledged or given up, and tells of neither. A host that
// asks for large tables and acknowledges none could fill its memory.
class ReplyBudget {
 public:
  // False if a reply of this size must be dropped.
  bool spend(Guid receiver, std::size_t bytes, TimePoint now) {
    if (bytes < kLargeReplyBytes) return true;
    if (now >= period_end_) {
      *this = {};
      period_end_ = now + kReplyBudgetPeriod;
    }
    std::size_t& own = by_port_[receiver];
    // Half is kept for each port's first, so that a few cannot take it all.
    const std::size_t limit = own == 0 ? kLargeReplyBudget : kLargeReplyBudget / 2;
    if (own + bytes > kLargeReplyBudgetPerPort || total_ + bytes > limit) return false;
    own += bytes;
    total_ += bytes;
    return true;
  }

 private:
  TimePoint period_end_;
  std::size_t total_ = 0;
  std::unordered_map<Guid, std::size_t> by_port_;
};

}  // namespace ibsmd::sa
