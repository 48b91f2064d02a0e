#include "sm/program/update_order.hpp"

#include <gmock/gmock.h>

#include "fabrics.hpp"
#include "sm/routing/repair/repair_state.hpp"

namespace ibsmd::sm {
namespace {

using routing::kLidsPerBlock;
using routing::Routes;
using routing::SwitchIndex;
using routing::Table;
using testing::ElementsAre;

InForce only_unicast(const std::vector<routing::SharedTable>& tables) {
  return {tables, std::vector<MftEntries>(tables.size()), std::vector<routing::PortSet>(tables.size())};
}

// Three switches in a ring, with tables that route nothing.
class UpdateOrderOnRing : public testing::Test {
 protected:
  UpdateOrderOnRing() {
    for (const char* const name : {"a", "b", "c"}) routing::fabrics::add_switch(graph, name);
    for (SwitchIndex at = 0; at < 3; ++at) routing::fabrics::add_cable(graph, at, (at + 1) % 3);
    graph.top_lid = Lid(65);
  }

  // The LID is that of the last switch.
  void route(std::vector<Table>& tables, std::size_t lid, const std::vector<SwitchIndex>& way) const {
    for (std::size_t hop = 0; hop + 1 < way.size(); ++hop) {
      tables[way[hop]][lid] = routing::fabrics::port_towards(graph, way[hop], way[hop + 1]);
    }
    tables[way.back()][lid] = 0;
  }

  // Each round, as "switch:block", with the entries that are held back in hexadecimal.
  std::vector<std::string> rounds() const {
    Routes routes{.graph = std::make_shared<routing::Graph>(graph)};
    std::vector<routing::SharedTable> held;
    for (SwitchIndex at = 0; at < 3; ++at) {
      held.push_back(std::make_shared<Table>(current[at]));
      routes.tables.push_back(std::make_shared<Table>(wanted[at]));
    }
    // No host holds these LIDs, so only forwarding loops count.
    routes.repair_state = std::make_shared<routing::RepairState>(
        routing::RepairState{.network = std::make_shared<routing::Network>(graph)});
    std::vector<std::string> texts;
    for (const Round& round : order_update(only_unicast(held), routes, {}).moves) {
      std::string& text = texts.emplace_back();
      for (const BlockWrite& write : round) {
        text += fmt::format("{}{}:{}", text.empty() ? "" : " ", write.at, write.block);
        if (write.held_back != 0) text += fmt::format("-{:x}", write.held_back);
      }
    }
    return texts;
  }

  routing::Graph graph;
  std::vector<Table> current{3, Table(2 * kLidsPerBlock, kNoRoute)};
  std::vector<Table> wanted = current;
};

TEST_F(UpdateOrderOnRing, EqualTablesNeedNothing) {
  route(current, 1, {0, 1, 2});
  wanted = current;
  EXPECT_THAT(rounds(), ElementsAre());
}

TEST_F(UpdateOrderOnRing, ARouteThatTurnsRoundChangesFromItsFarEnd) {
  route(current, 1, {0, 1, 2});
  route(wanted, 1, {1, 0, 2});
  EXPECT_THAT(rounds(), ElementsAre("0:0", "1:0"));
}

TEST_F(UpdateOrderOnRing, BlocksDoNotWaitForEachOther) {
  route(current, 1, {0, 1, 2});
  route(wanted, 1, {1, 0, 2});
  route(current, 65, {1, 0, 2});
  route(wanted, 65, {0, 1, 2});
  EXPECT_THAT(rounds(), ElementsAre("0:0 1:1", "0:1 1:0"));
}

TEST_F(UpdateOrderOnRing, EntriesOfOneBlockThatNeedOppositeOrdersAreWrittenApart) {
  route(current, 1, {0, 1, 2});
  route(wanted, 1, {1, 0, 2});
  route(current, 2, {1, 0, 2});
  route(wanted, 2, {0, 1, 2});
  EXPECT_THAT(rounds(), ElementsAre("0:0-4 1:0-2", "0:0 1:0"));
}

// Carries an update out one write at a time, in a random order within each round, and judges each state.
class UpdateRun {
 public:
  UpdateRun(const Routes& before, const Routes& after) : graph_(*after.graph), after_(after) {
    for (const routing::SharedTable& table : before.tables) tables_.push_back(*table);
    update = order_update(only_unicast(before.tables), after, {});
  }

  void run(std::mt19937& random) {
    std::vector<Round> rounds = update.moves;
    rounds.insert(rounds.begin(), update.cuts);
    for (Round& round : rounds) {
      std::ranges::shuffle(round, random);
      for (const BlockWrite& write : round) {
        apply(write);
        ASSERT_EQ(judge_turns(graph_, turns()).problem, "");
      }
    }
    for (SwitchIndex at = 0; at < tables_.size(); ++at) ASSERT_EQ(tables_[at], *after_.tables[at]);
  }

  Update update;

 private:
  void apply(const BlockWrite& write) {
    for (std::size_t entry = 0; entry < kLidsPerBlock; ++entry) {
      const std::size_t lid = write.block * kLidsPerBlock + entry;
      if ((write.cut >> entry & 1) != 0) tables_[write.at][lid] = kNoRoute;
      if ((write.held_back >> entry & 1) == 0) tables_[write.at][lid] = (*after_.tables[write.at])[lid];
    }
  }

  routing::Turns turns() const {
    routing::Turns turns = routing::no_turns(graph_);
    for (SwitchIndex at = 0; at < tables_.size(); ++at) {
      const std::vector<routing::Trunk>& trunks = graph_.switches[at].trunks;
      for (std::size_t lid = 1; lid <= graph_.top_lid.value; ++lid) {
        const PortNumber port = tables_[at][lid];
        if (port < trunks.size() && trunks[port].peer != routing::kNoSwitch)
          routing::insert(turns[at][port], tables_[trunks[port].peer][lid]);
      }
    }
    return turns;
  }

  const routing::Graph& graph_;
  const Routes& after_;
  std::vector<Table> tables_;
};

TEST(UpdateOrder, NoStateBetweenRoutesOfDifferentOrdersHasACreditLoop) {
  namespace fabrics = routing::fabrics;
  std::size_t cuts = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const routing::Graph graph =
        seed % 2 == 0 ? fabrics::irregular(12, 3, 1, random) : fabrics::torus({4, 4}, 1);
    const auto rooted_anywhere = [&] {
      const Guid root = graph.switches[random() % graph.switches.size()].guid;
      return fabrics::route_copy(graph, {.engines = {"updn"}, .roots = {root}}).routes;
    };
    const auto before = rooted_anywhere();
    const auto after = seed % 4 < 2 ? rooted_anywhere() : fabrics::route_copy(graph).routes;
    UpdateRun run(*before, *after);
    run.run(random);
    cuts += run.update.cuts.size();
  }
  EXPECT_GT(cuts, 0);
}

TEST(UpdateOrder, DrainingAnyCableOfATreeCutsNoRouteBetweenHosts) {
  namespace fabrics = routing::fabrics;
  std::mt19937 random(1);
  const routing::Graph whole = fabrics::three_level_tree(4);
  const auto before = fabrics::route_copy(whole).routes;
  for (SwitchIndex at = 0; at < whole.switches.size(); ++at) {
    for (const routing::Trunk& trunk : whole.switches[at].trunks) {
      if (trunk.peer == routing::kNoSwitch || trunk.peer < at) continue;
      routing::Graph graph = whole;
      routing::Trunk& far = graph.switches[trunk.peer].trunks[trunk.peer_port];
      far.avoided = graph.switches[at].trunks[far.peer_port].avoided = true;
      const auto after = fabrics::route_copy(graph, {}, before).routes;
      UpdateRun run(*before, *after);
      run.run(random);
      for (const BlockWrite& write : run.update.cuts) {
        for (const routing::Endpoint& from : whole.endpoints) {
          for (const routing::Endpoint& to : whole.endpoints) {
            if (to.lid.value / kLidsPerBlock != write.block ||
                (write.cut >> to.lid.value % kLidsPerBlock & 1) == 0)
              continue;
            EXPECT_EQ(
                std::ranges::count(fabrics::path(*before, from.leaf, to.lid), write.at, &fabrics::Hop::at),
                0);
          }
        }
      }
    }
  }
}

TEST(ChangedBlocks, ThoseBeyondAShorterTableCount) {
  Table wanted(3 * kLidsPerBlock, 1);
  const Table current(2 * kLidsPerBlock, 1);
  wanted[kLidsPerBlock - 1] = 2;
  EXPECT_THAT(routing::changed_blocks(current, wanted), ElementsAre(0, 2));
}

}  // namespace
}  // namespace ibsmd::sm
