#pragma once

#include <deque>

#include "sm/context.hpp"
#include "sm/routing/repair/rebalance.hpp"

namespace ibsmd::sm {

// Once the routes have stood still for a while, compares them with fresh ones beside the reactor, and offers
// the way to those step by step. Any other change of the routes ends that, and the wait starts again.
class Rebalancer {
 public:
  using SharedRoutes = std::shared_ptr<const routing::Routes>;

  explicit Rebalancer(Context& context) : context_(context), step_taken_(context.reactor) {}

  // These are now in the switches. Null for routes that must be left as they are.
  void follow(const SharedRoutes& routes);

  bool has_step() const { return offered_ != nullptr; }
  // Null if there is none, or if the fabric has changed, so that a repair must come first.
  SharedRoutes take_step(const routing::Graph& graph);

 private:
  struct Move {
    std::shared_ptr<const routing::Graph> graph;
    TimePoint time;
  };

  vendor::Task<> rebalance();
  TimePoint earliest_start() const;

  Context& context_;
  SharedRoutes routes_;
  Duration quiet_time_{};
  SharedRoutes offered_;
  SharedRoutes taken_;
  std::deque<Move> last_moves_;
  vendor::Signal step_taken_;
  vendor::Task<> task_;
};

}  // namespace ibsmd::sm
