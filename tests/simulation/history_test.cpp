// What is left when two SMs meet that have each seen changes.

#include "tests/simulation/requests.hpp"
#include "tests/simulation/tenancy.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using wire::SmState;

struct SharedHistory : Tenancy {
  using Places = std::set<sm::Place>;

  sm::Place uplink(std::string_view leaf) const { return {fabric.node(leaf).guid, 3}; }
  void drain(Manager& manager, const Places& places) {
    const vendor::Task<> storing = manager.daemon().set_drained(places);
    cluster.settle();
  }
  void register_services(std::string_view node, std::uint64_t first, std::uint64_t count) {
    for (std::uint64_t id = first; id < first + count; ++id)
      ASSERT_TRUE(register_service(cluster, host(node), id));
    cluster.settle();
  }
  std::size_t count_services() {
    std::size_t count = 0;
    for (std::uint64_t id = 0; id < 100; ++id) count += find_service(cluster, host("h3"), id) ? 1 : 0;
    return count;
  }
  // h0 and h1 are the island.
  void split() {
    for (const PortNumber port : std::vector<PortNumber>{3, 4}) fabric.unlink(fabric.at("leaf0", port));
    expect_to_rule(standby);
  }
  void heal() {
    for (const PortNumber port : std::vector<PortNumber>{3, 4}) fabric.relink(fabric.at("leaf0", port));
    expect_reunion(master);
  }
  void expect_reunion(const Manager& better) {
    EXPECT_TRUE(cluster.run_until([&] { return standby.is_in(SmState::kStandby); })) << standby.log();
    expect_to_rule(better);
    EXPECT_TRUE(cluster.sound());
  }

  Manager& master = start(ranked(5), "h0");
  Manager& standby = start(ranked(1), "h7");
};

TEST_F(SharedHistory, AnIslandsOlderStateYieldsThoughItsSmHasThePriority) {
  drain(master, {uplink("leaf1")});
  split();
  drain(standby, {uplink("leaf2")});
  reload(standby, with_tenants(1));
  keep_apart("h2", "h4");
  heal();
  EXPECT_THAT(master.daemon().persistent().drained, ElementsAre(uplink("leaf2")));
  EXPECT_TRUE(talk("h1", "h2"));
  EXPECT_FALSE(talk("h1", "h4"));
}

TEST_F(SharedHistory, WhatBothSidesOfASplitChangedIsMerged) {
  register_services("h3", 0, 10);
  split();
  register_services("h1", 10, 20);
  register_services("h3", 30, 40);
  ASSERT_TRUE(delete_service(cluster, host("h3"), 0));
  drain(master, {uplink("leaf0")});
  drain(standby, {uplink("leaf2")});
  heal();
  EXPECT_EQ(count_services(), 69);
  EXPECT_EQ(master.daemon().persistent().drained, (Places{uplink("leaf0"), uplink("leaf2")}));
}

TEST_F(Tenancy, ALidThatBothSidesOfASplitGaveOutStaysWithTheLarger) {
  for (const char* const name : {"h1", "h5"}) fabric.unlink(fabric.id(name));
  Manager& master = start(ranked(5), "h0");
  Manager& standby = start(ranked(1), "h7");
  for (const PortNumber port : std::vector<PortNumber>{3, 4}) fabric.unlink(fabric.at("leaf0", port));
  expect_to_rule(standby);
  for (const char* const name : {"h1", "h5"}) fabric.relink(fabric.id(name));
  cluster.settle();
  const Lid contested = fabric.port("h5").lid();
  ASSERT_EQ(fabric.port("h1").lid(), contested);
  for (const PortNumber port : std::vector<PortNumber>{3, 4}) fabric.relink(fabric.at("leaf0", port));
  cluster.run_for(30s);
  expect_to_rule(master);
  EXPECT_EQ(fabric.port("h5").lid(), contested);
  EXPECT_TRUE(cluster.sound());
}

TEST_F(SharedHistory, AMasterThatStoodStillLearnsWhatItsStandbyDid) {
  register_services("h3", 0, 50);
  drain(master, {uplink("leaf1")});
  cluster.remove(master.daemon().reactor());
  expect_to_rule(standby);
  register_services("h3", 50, 50);
  drain(standby, {uplink("leaf1"), uplink("leaf2")});
  cluster.add(master.daemon().reactor());
  expect_reunion(master);
  EXPECT_EQ(count_services(), 100);
  EXPECT_EQ(master.daemon().persistent().drained, (Places{uplink("leaf1"), uplink("leaf2")}));
}

TEST_F(SharedHistory, AMasterThatReturnsAtOnceWithAnEmptyDiskCopiesItsStandby) {
  register_services("h3", 0, 100);
  drain(master, {uplink("leaf1")});
  kill_and_wipe(master, "h0");
  Manager& reborn = start(ranked(5), "h0");
  expect_reunion(reborn);
  EXPECT_EQ(count_services(), 100);
  EXPECT_THAT(reborn.daemon().persistent().drained, ElementsAre(uplink("leaf1")));
}

TEST_F(SharedHistory, AnOldDiskDoesNotBringBackWhatWasUndone) {
  register_services("h3", 0, 1);
  drain(master, {uplink("leaf1")});
  master.kill();
  expect_to_rule(standby);
  ASSERT_TRUE(delete_service(cluster, host("h3"), 0));
  drain(standby, {});
  Manager& returned = start(ranked(5), "h0");
  expect_reunion(returned);
  EXPECT_EQ(count_services(), 0);
  EXPECT_THAT(returned.daemon().persistent().drained, IsEmpty());
}

TEST_F(SharedHistory, AHoldDownSurvivesAFailoverAndEndsInItsTime) {
  for (int flap = 0; flap < 6; ++flap) {
    fabric.unlink(fabric.at("leaf1", 3));
    cluster.run_for(500ms);
    fabric.relink(fabric.at("leaf1", 3));
    cluster.run_for(500ms);
  }
  cluster.run_for(200s);
  const Places held = master.daemon().persistent().held_down;
  ASSERT_FALSE(held.empty());
  fabric.reset_statistics();
  master.kill();
  expect_to_rule(standby);
  EXPECT_EQ(standby.daemon().persistent().held_down, held);
  EXPECT_THAT(problems_of(standby), HasSubstr("routes keep off it"));
  EXPECT_EQ(cluster.table_sets(), 0);
  cluster.run_for(110s);
  EXPECT_THAT(standby.daemon().persistent().held_down, IsEmpty());
}

TEST_F(SharedHistory, AJoinThatIsNotRenewedAfterAFailoverExpires) {
  const Lid mlid = join(cluster, host("h2"), test_mgid(0)).value()[wire::McMemberRecord::kMlid];
  for (const char* const name : {"h4", "h5"}) ASSERT_TRUE(join(cluster, host(name), test_mgid(0)));
  cluster.settle();
  master.kill();
  expect_to_rule(standby);
  EXPECT_EQ(cluster.judge().multicast(host("h2"), mlid).copies.size(), 2);
  for (const char* const name : {"h2", "h4"}) ASSERT_TRUE(join(cluster, host(name), test_mgid(0)));
  cluster.run_for(2min);
  EXPECT_THAT(cluster.judge().multicast(host("h2"), mlid).copies, ElementsAre(testing::Key(host("h4"))));
}

}  // namespace
}  // namespace ibsmd::support
