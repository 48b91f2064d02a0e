// The engines by name.

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "sm/routing/engines/engine.hpp"
#include "sm/routing/router.hpp"

namespace ibsmd::routing {

EngineFunction route_min_hop, route_dimension_order, route_up_down, route_down_up, route_fat_tree,
    route_layered, route_nue, route_from_file;

namespace {

constexpr std::array kEngines{
    Engine{kAutoEngine, route_auto},
    Engine{"minhop", route_min_hop},
    Engine{"updn", route_up_down},
    Engine{"dnup", route_down_up},
    Engine{"ftree", route_fat_tree},
    Engine{"dor", route_dimension_order},
    Engine{"sssp", route_min_hop},
    Engine{"dfsssp", route_layered, Engine::Vls::kSeveral},
    Engine{"lash", route_layered, Engine::Vls::kSeveral},
    Engine{"nue", route_nue, Engine::Vls::kSeveral},
    // Routes that are safe on one VL need no SL of their own, so no fault can change a path's.
    Engine{"torus-2qos", route_auto},
    Engine{"file", route_from_file},
};

// Engines of NVIDIA's SM that have no counterpart here, in lower case.
constexpr std::array<std::string_view, 7> kForeignEngines{"ar_torus", "kdor-hc", "kdor-ghc", "dfp",
                                                          "dfp2",     "pqft",    "chain"};

bool is_adaptive(std::string_view name) {
  return name == "ar_updn" || name == "ar_ftree" || name == "ar_dor";
}

bool is_foreign(std::string_view name) { return std::ranges::count(kForeignEngines, name) != 0; }

std::string explain_foreign(std::string_view name) {
  const std::string_view advice =
      name.find("torus") == std::string_view::npos ? "auto routes any topology" : "torus-2QoS routes a torus";
  return fmt::format("the routing engine {} is not supported, and is passed over for the next; {}", name,
                     advice);
}

std::string explain_unknown(std::string_view name) {
  std::string known;
  for (const Engine& engine : kEngines) known += fmt::format("{}, ", engine.name);
  return fmt::format("unknown routing engine '{}': choose from {}and {}", name, known, kNoFallback);
}

}  // namespace

const Engine* find_engine(std::string_view name) {
  if (is_adaptive(name)) name.remove_prefix(name.find('_') + 1);
  const auto* found = std::ranges::find(kEngines, name, &Engine::name);
  return found == kEngines.end() ? nullptr : found;
}

bool is_engine_name(std::string_view name) {
  return name == kNoFallback || is_foreign(name) || find_engine(name) != nullptr;
}

bool may_use_vls(std::string_view name) {
  const Engine* engine = find_engine(name);
  return engine != nullptr && engine->vls == Engine::Vls::kSeveral;
}

EngineCheck check_engines(std::span<const std::string> names) {
  EngineCheck check;
  bool names_an_engine = false;
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!is_engine_name(name)) return {explain_unknown(name)};
    // A name that is repeated is told of once.
    if (!seen.insert(name).second) continue;
    if (is_foreign(name)) check.warnings.push_back(explain_foreign(name));
    const Engine* engine = find_engine(name);
    if (engine == nullptr) continue;
    names_an_engine = true;
    if (is_adaptive(name)) {
      check.warnings.push_back(fmt::format(
          "adaptive routing is not supported: {} gives the static routes of {}", name, engine->name));
    }
  }
  if (seen.contains(kNoFallback) && !names_an_engine)
    check.error = "no_fallback needs an engine that is supported beside it, as in 'ftree,no_fallback'";
  return check;
}

std::vector<std::string> split_engine_list(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find_first_of(", \t"));
    if (!name.empty()) names.emplace_back(name);
    list.remove_prefix(std::min(list.size(), name.size() + 1));
  }
  return names;
}

}  // namespace ibsmd::routing
