#pragma once

#include <deque>

#include "sm/context.hpp"
#include "sm/program/programmer.hpp"
#include "sm/sweep/dirty_set.hpp"

namespace ibsmd::sm {

// Only differences are ever sent, so a table that changes behind our back would stay wrong for good.
// This reads back one switch at a time, with its hosts, and has whatever is wrong programmed again.
class Audit {
 public:
  // It makes way whenever `has_news` says so.
  Audit(Context& context, DirtySet& dirty, std::vector<const Audited*> programmers,
        std::function<bool()> has_news)
      : context_(context),
        subnet_(context.subnet),
        dirty_(dirty),
        programmers_(std::move(programmers)),
        has_news_(std::move(has_news)) {}

  // Each light sweep takes as many switches as bring a round within this time.
  static constexpr std::chrono::minutes kLongestRound{25};

  // The next discovery reads the ports of the switches whose turn it is.
  void take_next_switches();
  // Once nothing is left to program: reads their tables. True if there is work again.
  vendor::Task<bool> check_tables();
  // Forgets what every switch and host was given, so that it is read and put right.
  void distrust_everything();

 private:
  enum class Finding : std::uint8_t { kSound, kDamaged, kSilent, kInterrupted };

  vendor::Task<Finding> check_switch(NodeIndex node);
  vendor::Task<Finding> read_back(const ExpectedTable& table);
  void suspect_ports(NodeIndex node);
  void distrust(NodeIndex node);

  Context& context_;
  Subnet& subnet_;
  DirtySet& dirty_;
  std::vector<const Audited*> programmers_;
  std::function<bool()> has_news_;
  ThrottledLog log_{context_.log, context_.reactor.clock()};
  Guid last_taken_;
  std::deque<Guid> due_;
  std::size_t blocks_checked_ = 0;  // of the first of those
  std::size_t blocks_met_ = 0;      // since the last interruption, counting those passed over
};

}  // namespace ibsmd::sm
