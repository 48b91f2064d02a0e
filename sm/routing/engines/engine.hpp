#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>

#include "sm/routing/engines/balancer.hpp"
#include "sm/routing/options.hpp"

namespace ibsmd::routing {

// A connected fabric with at least one switch, to be routed.
struct Job {
  const Graph& graph;
  const Network& network;
  const Options& options;
  const std::stop_token& stop;
};

// The VL of each pair of switches.
struct Layers {
  std::uint8_t vls = 1;
  std::vector<Sl> levels;  // empty on one VL
};

// Routes that the verifier has yet to see.
struct Plan {
  Strategy strategy;
  Balanced balanced;
  bool covers_all_traffic = true;  // see Scope
  Layers layers;
};

// Why an engine gave no routes.
struct Refusal {
  std::string reason;
};

using Attempt = std::variant<Plan, Refusal>;

using EngineFunction = Attempt(const Job&);

struct Engine {
  enum class Vls : std::uint8_t { kOne, kSeveral };

  std::string_view name;
  EngineFunction* route;
  Vls vls = Vls::kOne;
};

inline constexpr std::string_view kAutoEngine = "auto";
inline constexpr std::string_view kNoFallback = "no_fallback";

// Null if there is none. An adaptive engine's name finds the static one.
const Engine* find_engine(std::string_view name);
// Whether the routes of this engine may rely on more VLs than one.
bool may_use_vls(std::string_view name);

// Routes every LID. Nothing if stopped, or if the strategy leaves a pair of switches with no legal path.
std::optional<Balanced> route_everything(const Job& job, const Strategy& strategy);

// Routes and refines within `strategy`: all that most engines need.
Attempt follow(const Job& job, Strategy strategy);

// The default engine, on which others may fall back.
Attempt route_auto(const Job& job);

}  // namespace ibsmd::routing
