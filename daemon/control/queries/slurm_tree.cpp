#include "daemon/control/queries/slurm_tree.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include "vendor/text/hostlist.hpp"
#include "vendor/text/node_names.hpp"

namespace ibsmd::control {
namespace {

using Leaves = std::set<std::uint32_t>;
using Islands = boost::disjoint_sets_with_storage<>;

struct Branch {
  std::uint32_t leaf = 0;                   // one of those below it
  std::vector<SlurmTree::Switch> switches;  // its own is the last
};

// A server with a dead or misplaced adapter belongs with the others on most of its leaves.
std::map<Leaves, std::vector<std::string>> group_servers(
    const std::map<std::string, Leaves>& leaves_by_server) {
  std::map<Leaves, std::size_t> popularity;
  for (const auto& [server, leaves] : leaves_by_server) ++popularity[leaves];
  std::map<std::uint32_t, const Leaves*> usual;
  const auto rank = [&](const Leaves* leaves) { return std::pair(popularity.at(*leaves), leaves->size()); };
  for (const auto& [leaves, count] : popularity) {
    for (const std::uint32_t leaf : leaves) {
      const auto [entry, is_new] = usual.try_emplace(leaf, &leaves);
      if (rank(&leaves) > rank(entry->second)) entry->second = &leaves;
    }
  }
  std::map<Leaves, std::vector<std::string>> groups;
  for (const auto& [server, leaves] : leaves_by_server) {
    std::map<Leaves, std::size_t> votes;
    for (const std::uint32_t leaf : leaves) ++votes[*usual.at(leaf)];
    groups[std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first]
        .push_back(server);
  }
  return groups;
}

class TreeBuilder {
 public:
  TreeBuilder(const sm::Wiring& wiring, const std::map<Guid, int>& levels)
      : wiring_(wiring), levels_(levels), islands_(wiring.nodes.size()) {}

  void add_leaves(const Leaves& leaves, std::vector<std::string> servers) {
    for (const std::uint32_t leaf : leaves) islands_.union_set(leaf, *leaves.begin());
    branches_.push_back(
        {*leaves.begin(), {{name_after({leaves.begin(), leaves.end()}), std::move(servers)}}});
  }

  // The branches that the switches up to this level connect get a parent.
  void join_at(int level) {
    for (const sm::Wiring::Cable& cable : wiring_.cables) {
      if (wiring_.is_trunk(cable) &&
          std::max(level_of(cable.ends[0].node), level_of(cable.ends[1].node)) <= level)
        islands_.union_set(cable.ends[0].node, cable.ends[1].node);
    }
    std::map<std::size_t, std::vector<std::uint32_t>> tops;
    for (std::uint32_t node = 0; node < wiring_.nodes.size(); ++node) {
      if (level_of(node) == level) tops[islands_.find_set(node)].push_back(node);
    }
    std::map<std::size_t, std::vector<Branch>> families;
    for (Branch& branch : std::exchange(branches_, {}))
      families[islands_.find_set(branch.leaf)].push_back(std::move(branch));
    for (auto& [island, children] : families) adopt(std::move(children), tops[island]);
  }

  // A job can span only nodes under a common switch, and any two hosts of a subnet can talk.
  std::vector<SlurmTree::Switch> finish() && {
    if (branches_.empty()) return {};
    adopt(std::exchange(branches_, {}), {});
    return std::move(branches_.front().switches);
  }

 private:
  int level_of(std::uint32_t node) const {
    const auto found = levels_.find(wiring_.nodes[node].guid);
    return found == levels_.end() ? 0 : found->second;
  }

  void adopt(std::vector<Branch> children, const std::vector<std::uint32_t>& switches) {
    if (children.size() == 1) return branches_.push_back(std::move(children.front()));
    std::ranges::sort(children, text::reads_before,
                      [](const Branch& child) { return child.switches.back().name; });
    Branch parent{children.front().leaf};
    SlurmTree::Switch top{name_after(switches)};
    for (Branch& child : children) {
      top.children.push_back(child.switches.back().name);
      std::ranges::move(child.switches, std::back_inserter(parent.switches));
    }
    parent.switches.push_back(std::move(top));
    branches_.push_back(std::move(parent));
  }

  // The first of the switches that it stands for.
  std::string name_after(const std::vector<std::uint32_t>& switches) {
    constexpr std::size_t kLongestStem = 56;
    std::vector<std::string> names;
    for (const std::uint32_t node : switches) {
      const std::string_view own = text::short_name(wiring_.nodes[node].name);
      names.push_back(is_slurm_name(own) && own.size() <= kLongestStem
                          ? std::string(own)
                          : fmt::format("switch-{:016x}", wiring_.nodes[node].guid.value));
    }
    const std::string stem = names.empty() ? "fabric" : std::ranges::min(names, text::reads_before);
    std::string name = stem;
    for (int number = 2; !taken_.insert(name).second; ++number) name = fmt::format("{}_{}", stem, number);
    return name;
  }

  const sm::Wiring& wiring_;
  const std::map<Guid, int>& levels_;
  Islands islands_;
  std::vector<Branch> branches_;
  std::set<std::string> taken_;
};

}  // namespace

bool is_slurm_name(std::string_view name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  return !name.empty() && std::isalnum(static_cast<unsigned char>(name.front())) != 0 &&
         std::ranges::all_of(name, is_allowed) && name != "ALL";
}

SlurmTree SlurmTree::of(const sm::Wiring& wiring, const std::map<Guid, int>& levels,
                        const std::map<std::string, Leaves>& leaves_by_server) {
  TreeBuilder builder(wiring, levels);
  for (auto& [leaves, servers] : group_servers(leaves_by_server))
    builder.add_leaves(leaves, std::move(servers));
  int top = 0;
  for (const auto& [node, level] : levels) top = std::max(top, level);
  for (int level = 1; level <= top; ++level) builder.join_at(level);
  return {std::move(builder).finish()};
}

}  // namespace ibsmd::control
