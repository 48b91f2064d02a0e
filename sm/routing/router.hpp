#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "sm/routing/routes.hpp"

namespace ibsmd::routing {

struct Options {
  friend bool operator==(const Options&, const Options&) = default;
};

struct Outcome {
  std::shared_ptr<const Routes> routes;  // null if stopped, or if nothing passed the verifier
  std::vector<std::string> warnings;     // for the log; says why when `routes` is null
};

// Routes `graph`. Given `previous`, it moves only the routes that a change demands.
Outcome route(const std::shared_ptr<const Graph>& graph, const Options& options,
              const std::shared_ptr<const Routes>& previous, const std::stop_token& stop);

}  // namespace ibsmd::routing
