#pragma once

#include "sm/program/route_marks.hpp"
#include "sm/program/routing_graph.hpp"
#include "sm/routing/router.hpp"

namespace ibsmd::sm {

// Runs the routing job beside the reactor, and logs what it has to say.
class RoutePlanner {
 public:
  using SharedRoutes = std::shared_ptr<const routing::Routes>;

  explicit RoutePlanner(Context& context) : context_(context) {}

  // Each gives verified routes, or null with the reason noted as a problem.
  // With `previous`, only the routes that must move do.
  vendor::Task<SharedRoutes> plan(std::shared_ptr<const routing::Graph> graph, SharedRoutes previous);
  // Keeps the tables that the switches hold, if they are sound.
  vendor::Task<SharedRoutes> adopt(const RoutableSubnet& routable, std::vector<routing::SharedTable> tables,
                                   const RouteMarks& marks);
  // Whether these routes come from tables that another make of SM has left.
  bool are_foreign(const routing::Routes& routes) const {
    return routes.engine == routing::kAdopted && maker_ != routing::Maker::kIbsmd;
  }

  // The file of tables may have changed.
  void reconfigure() { file_is_current_ = false; }

 private:
  vendor::Task<routing::Options> options();
  SharedRoutes accept(routing::Outcome outcome);

  Context& context_;
  std::shared_ptr<const routing::TableDump> file_;
  bool file_is_current_ = false;
  routing::Maker maker_ = routing::Maker::kUnknown;  // of the tables that were found
  std::vector<std::string> last_warnings_;
};

}  // namespace ibsmd::sm
