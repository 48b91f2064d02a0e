#include "sm/program/update_order.hpp"

#include <gmock/gmock.h>

#include "fabrics.hpp"

namespace ibsmd::sm {
namespace {

using routing::kLidsPerBlock;
using routing::Routes;
using routing::SwitchIndex;
using routing::Table;
using testing::ElementsAre;

// Three switches in a ring, with tables that route nothing.
class UpdateOrderOnRing : public testing::Test {
 protected:
  UpdateOrderOnRing() {
    for (const char* const name : {"a", "b", "c"}) routing::fabrics::add_switch(graph, name);
    for (SwitchIndex at = 0; at < 3; ++at) routing::fabrics::add_cable(graph, at, (at + 1) % 3);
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
    std::vector<std::string> texts;
    for (const std::vector<BlockWrite>& round : order_update(held, routes, {})) {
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

TEST(ChangedBlocks, ThoseBeyondAShorterTableCount) {
  Table wanted(3 * kLidsPerBlock, 1);
  const Table current(2 * kLidsPerBlock, 1);
  wanted[kLidsPerBlock - 1] = 2;
  EXPECT_THAT(changed_blocks(current, wanted), ElementsAre(0, 2));
}

}  // namespace
}  // namespace ibsmd::sm
