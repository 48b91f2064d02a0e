#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>

#include "sm/routing/balancer.hpp"
#include "sm/routing/options.hpp"

namespace ibsmd::routing {

// A connected fabric with at least one switch, to be routed.
struct Job {
  const Graph& graph;
  const Network& network;
  const Options& options;
  const std::stop_token& stop;
};

// The lane of each pair of switches.
struct Layers {
  std::uint8_t lanes = 1;
  std::vector<Sl> levels;  // empty on one lane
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

struct Engine {
  std::string_view name;
  Attempt (*route)(const Job&);
};

inline constexpr std::string_view kAutoEngine = "auto";
inline constexpr std::string_view kNoFallback = "no_fallback";

// Null if there is none. An adaptive engine's name finds the static one.
const Engine* find_engine(std::string_view name);

// Routes and refines within `strategy`: all that most engines need.
Attempt follow(const Job& job, Strategy strategy);

Attempt route_auto(const Job& job);
Attempt route_min_hop(const Job& job);
Attempt route_dimension_order(const Job& job);
Attempt route_up_down(const Job& job);
Attempt route_down_up(const Job& job);
Attempt route_fat_tree(const Job& job);
Attempt route_layered(const Job& job);
Attempt route_nue(const Job& job);
Attempt route_from_file(const Job& job);

}  // namespace ibsmd::routing
