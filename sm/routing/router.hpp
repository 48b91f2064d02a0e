#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "sm/routing/options.hpp"
#include "sm/routing/routes.hpp"

namespace ibsmd::routing {

struct Outcome {
  std::shared_ptr<const Routes> routes;  // null if stopped, or if nothing passed the verifier
  std::vector<std::string> warnings;     // for the log; says why when `routes` is null
  bool is_repair = false;                // false if every route was chosen afresh
};

// Routes `graph`. Given `previous`, it moves only the routes that a change demands.
Outcome route(const std::shared_ptr<const Graph>& graph, const Options& options,
              const std::shared_ptr<const Routes>& previous, const std::stop_token& stop);

struct Adoption {
  // The switches' tables, mended where a route that is needed did not arrive. Null if they are unsafe.
  Outcome adopted;
  Outcome fresh;  // what route() gives, for when they are unsafe or much worse
  std::size_t mended_lids = 0;
  // The share of a cable's bandwidth that a flow between random hosts can expect.
  double adopted_share = 0;
  double fresh_share = 0;
};

// Another SM may leave out the routes between switches on purpose.
enum class Maker : std::uint8_t { kUnknown, kIbsmd };

// Judges the tables that the switches hold. `tables` is by SwitchIndex; each may be null or of any length.
Adoption adopt(const std::shared_ptr<const Graph>& graph, const Options& options,
               std::vector<SharedTable> tables, const std::stop_token& stop, Maker maker = Maker::kUnknown);

struct EngineCheck {
  std::string error;  // empty if the list can be used
  std::vector<std::string> warnings;
};

// Whether it may stand in Options::engines. The engines that only other SMs have may, and are passed over.
bool is_engine_name(std::string_view name);

// Checks names for Options::engines.
EngineCheck check_engines(std::span<const std::string> names);

// "ftree, updn" as a list of names.
std::vector<std::string> split_engine_list(std::string_view list);

}  // namespace ibsmd::routing
