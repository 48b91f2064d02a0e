#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kStandsIn = "the SA answers from the last master's view";

struct WarmStandby : testing::Test {
  WarmStandby() { cluster.run_for(1s); }

  // h1 and h2 are one tenant's, and h3 another's.
  config::Config two_tenants(std::uint8_t priority, std::string_view with_h1 = "h2") const {
    config::Config config;
    config.election.priority = priority;
    config.keys.m_key = Key(0xC0DE);
    config.keys.m_key_protection = 2;
    const auto members = [&](std::initializer_list<std::string_view> names) {
      config::PartitionMembers all{.membership = config::Membership::kFull};
      for (const std::string_view name : names) all.ports.guids.push_back(fabric.port(name).guid);
      return std::vector{all};
    };
    config.partitions.list = {{.key = PKey(0x10), .members = members({"h1", with_h1})},
                              {.key = PKey(0x20), .members = members({"h3"})}};
    return config;
  }

  // The first sweep then takes for ever, so every answer is the stand-in's.
  void hold_up_table_reads() {
    fabric.faults().on_smp = [](const sim::Journey&, wire::Mad& mad) {
      return mad[wire::Mad::kAttribute] == wire::LftBlock::kAttribute ? sim::Fate::kDrop
                                                                      : sim::Fate::kDeliver;
    };
  }
  bool stands_in(Manager& manager) {
    cluster.run_until([&] { return manager.is_in(wire::SmState::kMaster); }, 5s);
    cluster.run_for(10ms);
    return manager.log().find(kStandsIn) != std::string::npos;
  }
  bool has_path(std::string_view from, std::string_view to) {
    return find_path(cluster, fabric.endport(from), fabric.port(to).guid).has_value();
  }

  Cluster cluster{sim::fat_tree3(6)};
  sim::Fabric& fabric = cluster.fabric();
  Manager& master = cluster.bring_up(two_tenants(2));
  Manager& standby = cluster.start(two_tenants(1), "h50");
};

TEST_F(WarmStandby, AnswersBeforeItHasReadATable) {
  hold_up_table_reads();
  master.kill();
  ASSERT_TRUE(stands_in(standby)) << standby.log();
  EXPECT_TRUE(has_path("h1", "h2"));
  EXPECT_FALSE(has_path("h1", "h3"));
  EXPECT_FALSE(standby.has_swept());
}

TEST_F(WarmStandby, SoItDoesAfterAHandoverAndTheLossOfTheMastersHost) {
  master.stop();
  EXPECT_TRUE(stands_in(standby)) << standby.log();
  cluster.settle();
  Manager& again = cluster.start(two_tenants(2));
  EXPECT_TRUE(stands_in(again)) << again.log();
  cluster.settle();
  const std::size_t logged = standby.log().size();
  again.kill();
  fabric.unlink(fabric.id("h0"));
  stands_in(standby);
  EXPECT_THAT(standby.log().substr(logged), HasSubstr(kStandsIn));
}

TEST_F(WarmStandby, SoItDoesWhenTheMastersHostHangsWithItsLinkUp) {
  master.kill();
  fabric.faults(fabric.id("h0")).silent = true;
  const TimePoint began = cluster.now();
  ASSERT_TRUE(cluster.run_until([&] { return standby.is_in(wire::SmState::kMaster); }));
  EXPECT_LT(cluster.now() - began, 2500ms);
  EXPECT_TRUE(stands_in(standby)) << standby.log();
}

TEST(WarmStandbyAsAHostArrives, KeepsEveryJoinThatItHasMirrored) {
  struct Site : WarmStandby {
    void TestBody() override {}
  };
  std::size_t mirrored = 0;
  for (Duration delay{}; delay < 120ms; delay += 2ms) {
    Site site;
    site.fabric.reboot(site.fabric.id("h20"));
    site.cluster.run_until([&] { return site.fabric.port("h20").is_active(); });
    ASSERT_TRUE(join(site.cluster, site.fabric.endport("h20"), test_mgid(0)));
    const Lid mlid = site.master.daemon().persistent().groups.find(test_mgid(0))->mlid();
    site.cluster.run_for(delay);
    site.master.kill();
    if (site.standby.daemon().continuity().archive().get({daemon::ChunkKind::kGroup, mlid.value}).empty())
      continue;
    ++mirrored;
    site.cluster.settle();
    EXPECT_NE(site.standby.daemon().persistent().groups.find(test_mgid(0)), nullptr);
  }
  EXPECT_GT(mirrored, 0);
}

TEST_F(WarmStandby, TellsEachHostOnceAndWritesNoTable) {
  for (const char* const host : {"h1", "h20", "h40"}) {
    for (std::uint16_t group = 0; group < 3; ++group)
      ASSERT_TRUE(join(cluster, fabric.endport(host), test_mgid(group)));
  }
  cluster.run_for(1s);
  fabric.reset_statistics();
  const auto told = fabric.port("h20").reregistrations;
  master.kill();
  ASSERT_TRUE(stands_in(standby));
  cluster.settle();
  EXPECT_TRUE(standby.has_swept());
  EXPECT_TRUE(cluster.sound());
  EXPECT_EQ(fabric.port("h20").reregistrations, told + 1);
  EXPECT_EQ(cluster.table_sets(), 0);
  EXPECT_EQ(fabric.statistics().sets[wire::MftBlock::kAttribute], 0);
}

TEST_F(WarmStandby, FollowsRepairsAndHostsThatComeAndGo) {
  fabric.unlink(fabric.id("spine1-1"));
  fabric.unlink(fabric.id("h2"));
  cluster.run_for(1s);
  fabric.relink(fabric.id("h2"));
  fabric.unlink(fabric.id("h3"));
  cluster.run_for(1s);
  hold_up_table_reads();
  master.kill();
  ASSERT_TRUE(stands_in(standby)) << standby.log();
  EXPECT_TRUE(has_path("h1", "h2"));
  EXPECT_FALSE(has_path("h50", "h3"));
}

// Whenever the master dies, its view, its settings and the ports' tables may each be old or new.
TEST(WarmStandbyDuringAReload, NeverGivesAPathThatThePortsOrItsSettingsForbid) {
  struct Site : WarmStandby {
    void TestBody() override {}
  };
  std::size_t stood_in = 0;
  for (Duration delay{}; delay < 250ms; delay += delay < 100ms ? 25ms : 3ms) {
    Site site;
    site.master.reload(site.two_tenants(2, "h4"));
    site.cluster.run_for(delay);
    site.hold_up_table_reads();
    site.master.kill();
    if (!site.stands_in(site.standby)) continue;
    ++stood_in;
    const bool has_new_settings =
        site.standby.daemon().config().partitions == site.two_tenants(1, "h4").partitions;
    EXPECT_FALSE(site.has_path("h1", has_new_settings ? "h2" : "h4"));
    for (const char* const other : {"h2", "h3", "h4"}) {
      const Verdict is_open =
          site.cluster.judge().can_send(site.fabric.endport("h1"), site.fabric.endport(other));
      EXPECT_TRUE(is_open || !site.has_path("h1", other)) << other;
    }
  }
  EXPECT_GT(stood_in, 20);
}

TEST_F(WarmStandby, AKeyThatThePortHasLostOrThePolicyDeniesGivesNoPath) {
  const auto overwrite = [&](std::string_view host, PKey key) {
    wire::PKeyBlock keys;
    keys.put(0, partition_of(kDefaultPKey));
    keys.put(1, key);
    Client client(cluster, "h5");
    client.m_key = Key(0xC0DE);
    ASSERT_EQ(client.set(fabric.endport(host), keys), wire::Status::kOk);
  };
  overwrite("h2", PKey());
  overwrite("h3", PKey(0x8010));
  hold_up_table_reads();
  master.kill();
  ASSERT_TRUE(stands_in(standby));
  EXPECT_FALSE(has_path("h1", "h2"));
  EXPECT_FALSE(has_path("h1", "h3"));
  EXPECT_TRUE(has_path("h1", "h50"));
}

TEST_F(WarmStandby, AFabricThatHasChangedIsRepairedFirst) {
  master.kill();
  fabric.unlink(fabric.at("leaf1-1", 4));
  EXPECT_FALSE(stands_in(standby));
  EXPECT_THAT(standby.log(), HasSubstr("a cable between switches, has changed"));
  cluster.settle();
  EXPECT_TRUE(cluster.sound());
}

struct WarmRestart : WarmStandby {
  WarmRestart() {
    standby.stop();
    cluster.run_for(5s);
    master.stop();
  }
};

TEST_F(WarmRestart, AnswersFromTheViewOnDiskWhichHoldsNoMKey) {
  const std::array<std::uint8_t, 8> key{0, 0, 0, 0, 0, 0, 0xC0, 0xDE};
  EXPECT_TRUE(std::ranges::search(cluster.disk("h0").view_file.value(), key).empty());
  hold_up_table_reads();
  Manager& again = cluster.start(two_tenants(2));
  ASSERT_TRUE(stands_in(again)) << again.log();
  EXPECT_TRUE(has_path("h1", "h2"));
  EXPECT_FALSE(cluster.disk("h0").view_file);
}

TEST_F(WarmRestart, APartitionFileThatWasEditedMeanwhileCountsAtOnce) {
  hold_up_table_reads();
  ASSERT_TRUE(stands_in(cluster.start(two_tenants(2, "h4"))));
  EXPECT_FALSE(has_path("h1", "h2"));
}

TEST_F(WarmRestart, AnOldViewIsNotUsed) {
  cluster.run_for(11min);
  EXPECT_THAT(cluster.bring_up(two_tenants(2)).log(), Not(HasSubstr(kStandsIn)));
}

TEST_F(WarmRestart, NorIsADamagedOne) {
  cluster.disk("h0").view_file.value().back() ^= 1;
  EXPECT_THAT(cluster.bring_up(two_tenants(2)).log(), Not(HasSubstr(kStandsIn)));
  EXPECT_TRUE(cluster.sound());
}

TEST(Takeover, KeepsTheMulticastTreesOnAnyFabric) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const std::array shapes{sim::fat_tree3(4), sim::torus(4, 3, 1, 1), sim::random_fabric(13, 3, 1, seed)};
    Cluster cluster(shapes[seed % shapes.size()], seed);
    sim::Fabric& fabric = cluster.fabric();
    Manager& master = cluster.bring_up();
    Manager& standby = cluster.start({}, "h7");
    for (std::uint64_t turn = 0; turn < 16; ++turn) {
      const std::string host = fmt::format("h{}", (seed + turn * 5) % 12);
      ASSERT_TRUE(join(cluster, fabric.endport(host), test_mgid(static_cast<std::uint16_t>(turn % 3))));
      cluster.run_for(5ms);
    }
    const std::vector<sim::PortRef> trunks = sim::trunks(fabric.topology());
    fabric.unlink(trunks[seed * 7 % trunks.size()]);
    cluster.settle();
    fabric.reset_statistics();
    master.kill();
    cluster.settle();
    ASSERT_TRUE(standby.has_swept());
    EXPECT_EQ(fabric.statistics().sets[wire::MftBlock::kAttribute], 0) << "seed " << seed << standby.log();
  }
}

}  // namespace
}  // namespace ibsmd::support
