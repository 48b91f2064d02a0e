// The engines by name.

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "sm/routing/engine.hpp"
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
    Engine{"dfsssp", route_layered, Engine::Lanes::kSeveral},
    Engine{"lash", route_layered, Engine::Lanes::kSeveral},
    Engine{"nue", route_nue, Engine::Lanes::kSeveral},
    Engine{"file", route_from_file},
};

bool is_adaptive(std::string_view name) { return name == "ar_updn" || name == "ar_ftree"; }

std::string explain_unknown(std::string_view name) {
  if (name == "torus-2QoS") {
    return "the routing engine torus-2QoS is not supported: use auto, which routes a torus without credit "
           "loops on one lane, or '-Q -R dfsssp' for shortest paths on several lanes";
  }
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

bool may_use_lanes(std::string_view name) {
  const Engine* engine = find_engine(name);
  return engine != nullptr && engine->lanes == Engine::Lanes::kSeveral;
}

EngineCheck check_engines(std::span<const std::string> names) {
  EngineCheck check;
  bool names_an_engine = false;
  for (const std::string& name : names) {
    if (name == kNoFallback) continue;
    const Engine* engine = find_engine(name);
    if (engine == nullptr) return {explain_unknown(name)};
    names_an_engine = true;
    if (is_adaptive(name)) {
      check.warnings.push_back(fmt::format(
          "adaptive routing is not supported: {} gives the static routes of {}", name, engine->name));
    }
  }
  if (!names.empty() && !names_an_engine)
    check.error = "no_fallback needs an engine beside it, as in 'ftree,no_fallback'";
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
