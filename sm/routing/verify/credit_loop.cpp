#include "sm/routing/verify/credit_loop.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sm/routing/verify/exits.hpp"

namespace ibsmd::routing {
namespace {

std::optional<PortNumber> first_in_both(const PortSet& some, const PortSet& others) {
  for (std::size_t word = 0; word < some.size(); ++word) {
    if (const std::uint64_t both = some[word] & others[word]; both != 0)
      return static_cast<PortNumber>(word * 64 + std::countr_zero(both));
  }
  return std::nullopt;
}

// A depth-first search over output ports, with its own stack because a chain can be very long.
class CycleSearch {
 public:
  CycleSearch(const Graph& graph, const Turns& turns)
      : graph_(graph), turns_(turns), unfinished_(graph.switches.size()), entered_(graph.switches.size()) {
    for (SwitchIndex at = 0; at < graph.switches.size(); ++at) {
      const std::vector<Trunk>& trunks = graph.switches[at].trunks;
      for (std::size_t port = 0; port < trunks.size(); ++port) {
        if (trunks[port].peer != kNoSwitch) insert(unfinished_[at], static_cast<PortNumber>(port));
      }
    }
  }

  std::optional<std::string> from(SwitchIndex start, PortNumber start_port) {
    if (contains(unfinished_[start], start_port)) enter(start, start_port);
    while (!path_.empty()) {
      const Step step = path_.back();
      const SwitchIndex next = graph_.switches[step.at].trunks[step.port].peer;
      const std::optional<PortNumber> port = first_in_both(turns_[step.at][step.port], unfinished_[next]);
      if (!port) {
        erase(unfinished_[step.at], step.port);
        path_.pop_back();
      } else if (contains(entered_[next], *port)) {
        return describe_cycle(next, *port);
      } else {
        enter(next, *port);
      }
    }
    return std::nullopt;
  }

 private:
  struct Step {
    SwitchIndex at;
    PortNumber port;
  };

  void enter(SwitchIndex at, PortNumber port) {
    insert(entered_[at], port);
    path_.push_back({at, port});
  }

  std::string describe_cycle(SwitchIndex at, PortNumber port) const {
    constexpr std::ptrdiff_t kMostShown = 64;
    const auto first =
        std::ranges::find_if(path_, [&](const Step& step) { return step.at == at && step.port == port; });
    const std::ptrdiff_t length = path_.end() - first;
    std::string text;
    for (auto step = first; step != first + std::min(length, kMostShown); ++step) {
      text += fmt::format("{} port {} -> ", name_of(graph_.switches[step->at]), step->port);
    }
    if (length > kMostShown) text += fmt::format("({} more) -> ", length - kMostShown);
    return text + fmt::format("{} port {}", name_of(graph_.switches[at]), port);
  }

  const Graph& graph_;
  const Turns& turns_;
  // By switch. As sets, they let the search pass over finished ports a word at a time.
  std::vector<PortSet> unfinished_;
  std::vector<PortSet> entered_;
  std::vector<Step> path_;
};

}  // namespace

Turns no_turns(const Graph& graph) {
  Turns turns;
  for (const Switch& each : graph.switches) turns.emplace_back(each.trunks.size());
  return turns;
}

bool add_multicast_turns(const Graph& graph, SwitchIndex at, const PortSet& ports, Turns& turns) {
  PortSet trunks{};
  for_each_port(ports, [&](PortNumber port) {
    if (trunk_at(graph.switches[at], port).peer != kNoSwitch) insert(trunks, port);
  });
  bool is_new = false;
  for_each_port(trunks, [&](PortNumber in) {
    const Trunk& trunk = graph.switches[at].trunks[in];
    PortSet& onward = turns[trunk.peer][trunk.peer_port];
    for_each_port(trunks, [&](PortNumber out) {
      is_new |= out != in && !contains(onward, out);
      if (out != in) insert(onward, out);
    });
  });
  return is_new;
}

std::optional<std::string> find_credit_loop(const Graph& graph, const Turns& turns) {
  CycleSearch search(graph, turns);
  for (SwitchIndex at = 0; at < turns.size(); ++at) {
    for (std::size_t port = 0; port < turns[at].size(); ++port) {
      if (auto cycle = search.from(at, static_cast<PortNumber>(port))) return cycle;
    }
  }
  return std::nullopt;
}

Verdict judge_turns(const Graph& graph, Turns turns) {
  if (const auto cycle = find_credit_loop(graph, turns))
    return {Verdict::Kind::kCreditLoop, "credit loop: " + *cycle};
  return {.turns = std::make_shared<const Turns>(std::move(turns))};
}

std::string name_of(const Switch& each) {
  return each.name.empty() ? fmt::format("{}", each.guid) : each.name;
}

}  // namespace ibsmd::routing
