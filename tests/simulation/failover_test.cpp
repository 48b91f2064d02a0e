#include <gmock/gmock.h>

#include "daemon/ha/mirror/protocol.hpp"
#include "daemon/ha/state/state_file.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct Failover : testing::Test {
  static constexpr Guid kAlias{0xA11A5};

  static config::Config ranked(std::uint8_t priority) {
    config::Config config;
    config.election.priority = priority;
    return config;
  }
  sim::PortRef host(std::string_view name) const { return fabric.endport(name); }

  Manager& start_standby(const config::Config& config = ranked(1)) {
    Manager& standby = cluster.start(config, "h7");
    cluster.settle();
    return standby;
  }

  // The first group is dropped, so that a successor that starts afresh would choose another MLID.
  void register_everything() {
    join(cluster, host("h2"), test_mgid(0));
    join(cluster, host("h2"), test_mgid(1));
    mlid = join(cluster, host("h5"), test_mgid(1)).value()[wire::McMemberRecord::kMlid];
    ASSERT_TRUE(leave(cluster, host("h2"), test_mgid(0)));
    ASSERT_TRUE(register_service(cluster, host("h3"), 1));
    ASSERT_TRUE(register_service(cluster, host("h3"), 2, 100));
    registered_at = cluster.now();
    ASSERT_TRUE(set_alias(cluster, host("h6"), kAlias));
    ASSERT_TRUE(subscribe(subscriber));
    for (const sim::PortRef port : cluster.judge().endports()) lids[port] = fabric.port(port).lid();
    fabric.reset_statistics();
  }

  void expect_nothing_forgotten(Manager& successor) {
    ASSERT_TRUE(cluster.run_until([&] { return successor.has_swept(); })) << successor.log();
    EXPECT_EQ(cluster.table_sets(), 0) << successor.log();
    EXPECT_TRUE(cluster.sound());
    for (const auto& [port, lid] : lids) EXPECT_EQ(fabric.port(port).lid(), lid);
    EXPECT_EQ(cluster.judge().multicast(host("h2"), mlid).copies,
              (std::map<sim::PortRef, std::size_t>{{host("h5"), 1}}));
    EXPECT_EQ(join(cluster, host("h3"), test_mgid(1)).value()[wire::McMemberRecord::kMlid], mlid);
    EXPECT_EQ(find_path(cluster, host("h2"), kAlias).value()[wire::PathRecord::kDestinationLid],
              fabric.port("h6").lid());

    EXPECT_TRUE(find_service(cluster, host("h2"), 1));
    const double left = find_service(cluster, host("h2"), 2).value()[wire::ServiceRecord::kLeaseSeconds];
    EXPECT_NEAR(left, 100 - std::chrono::duration<double>(cluster.now() - registered_at).count(), 1.1);

    subscriber.reports.clear();
    fabric.unlink(fabric.id("h1"));
    cluster.settle();
    const auto is_about_h1 = [&](const wire::Notice& notice) {
      return notice[wire::Notice::kNumber] == wire::TrapNumber::kPortVanished &&
             notice[wire::Notice::kSubjectGid].guid == fabric.port("h1").guid;
    };
    EXPECT_EQ(std::ranges::count_if(subscriber.reports, is_about_h1), 1);
  }

  Cluster cluster{sim::fat_tree2(4)};
  sim::Fabric& fabric = cluster.fabric();
  Manager& master = cluster.bring_up(ranked(5));
  Client subscriber{cluster, "h4"};
  Lid mlid;
  TimePoint registered_at;
  std::map<sim::PortRef, Lid> lids;
};

TEST_F(Failover, AfterAKill) {
  Manager& standby = start_standby();
  register_everything();
  cluster.run_for(110ms);
  master.kill();
  expect_nothing_forgotten(standby);
}

TEST_F(Failover, AStoppingMasterWaitsForTheMirror) {
  Manager& standby = start_standby();
  register_everything();
  master.stop();
  expect_nothing_forgotten(standby);
}

TEST_F(Failover, ToABetterSmThatHasJustStarted) {
  register_everything();
  expect_nothing_forgotten(cluster.start(ranked(9), "h7"));
}

TEST_F(Failover, AndBackAgain) {
  Manager& standby = start_standby();
  cluster.settle();
  master.kill();
  cluster.settle();
  ASSERT_TRUE(standby.has_swept());
  register_everything();
  expect_nothing_forgotten(cluster.start(ranked(5)));
}

TEST_F(Failover, AndBackToAMasterWhoseCableWasOut) {
  Manager& standby = start_standby();
  fabric.unlink(fabric.id("h0"));
  cluster.settle();
  ASSERT_TRUE(standby.has_swept());
  ASSERT_TRUE(register_service(cluster, host("h3"), 1));
  fabric.relink(fabric.id("h0"));
  cluster.settle();
  EXPECT_TRUE(master.has_swept());
  EXPECT_TRUE(find_service(cluster, host("h2"), 1));
}

TEST_F(Failover, AStandbyThatCannotMirrorSaysSo) {
  config::Config config = ranked(1);
  config.keys.sa_key = Key(2);
  Manager& standby = start_standby(config);
  cluster.run_for(20s);
  EXPECT_THAT(standby.log(), HasSubstr("cannot be mirrored"));
}

enum class Disturbance { kNone, kRefuse, kLose };
using Disturber = std::function<Disturbance(const wire::Mad&, vendor::Patience)>;

PortWrapper disturb_sends(const Disturber& disturber) {
  struct Disturbed : vendor::Port {
    const vendor::PortIdentity& identity() const override { return inner->identity(); }
    void claim_is_sm() override { inner->claim_is_sm(); }
    vendor::SendResult send(const vendor::Address& to, std::span<const std::uint8_t> bytes,
                            vendor::Patience patience) override {
      const Disturbance disturbance = disturb(wire::Mad::from(bytes), patience);
      if (disturbance == Disturbance::kNone) return inner->send(to, bytes, patience);
      return disturbance == Disturbance::kLose ? vendor::SendResult::kSent : vendor::SendResult::kRefused;
    }
    vendor::ReceiveResult receive(vendor::Message& into) override { return inner->receive(into); }
    void when_readable(std::function<void()> handler) override { inner->when_readable(std::move(handler)); }

    std::unique_ptr<vendor::Port> inner;
    Disturber disturb;
  };
  return [disturber](std::unique_ptr<vendor::Port> inner) {
    auto port = std::make_unique<Disturbed>();
    port->inner = std::move(inner);
    port->disturb = disturber;
    return port;
  };
}

TEST_F(Failover, StateThatTakesLongToArriveIsMirroredInTheEnd) {
  register_everything();
  Manager standby(cluster, host("h7"), ranked(1), Mode::kManage, nullptr,
                  disturb_sends([](const wire::Mad& mad, vendor::Patience patience) {
                    const bool is_table = mad[wire::Mad::kMethod] == wire::Method::kGetTable;
                    return is_table && patience.timeout < 3s ? Disturbance::kLose : Disturbance::kNone;
                  }));
  EXPECT_TRUE(
      cluster.run_until([&] { return standby.log().find("mirroring the master") != std::string::npos; }));
}

TEST_F(Failover, FromAMasterThatAnswersOnlyStandardQueries) {
  Manager standby(cluster, host("h7"), ranked(1), Mode::kManage, nullptr,
                  disturb_sends([](const wire::Mad& mad, auto) {
                    return mad[wire::Mad::kAttribute] == daemon::kMirrorAttribute ? Disturbance::kRefuse
                                                                                  : Disturbance::kNone;
                  }));
  register_everything();
  cluster.run_for(6s);
  EXPECT_THAT(standby.log(), HasSubstr("by SA queries"));
  master.kill();
  expect_nothing_forgotten(standby);
}

// A standby that has service 1 on its disk starts again, and can then mirror only by queries.
struct CopyByQueries : Failover {
  void SetUp() override {
    ASSERT_TRUE(register_service(cluster, host("h3"), 1));
    Manager standby(cluster, host("h7"), ranked(1), Mode::kManage, disk);
    cluster.settle();
    standby.stop();
    cluster.settle();
  }

  Manager restart_standby(const std::set<wire::AttributeId>& lost) {
    const auto lose = [lost](const wire::Mad& mad, auto) {
      const bool is_table = mad[wire::Mad::kMethod] == wire::Method::kGetTable;
      return is_table && lost.contains(mad[wire::Mad::kAttribute]) ? Disturbance::kLose : Disturbance::kNone;
    };
    return {cluster, host("h7"), ranked(1), Mode::kManage, disk, disturb_sends(lose)};
  }

  std::shared_ptr<MemoryStorage> disk = std::make_shared<MemoryStorage>();
};

TEST_F(CopyByQueries, ATableThatGoesUnansweredErasesNothing) {
  Manager standby = restart_standby({daemon::kMirrorAttribute, wire::ServiceRecord::kAttribute});
  cluster.run_for(30s);
  ASSERT_THAT(standby.log(), HasSubstr("by SA queries"));
  master.kill();
  ASSERT_TRUE(cluster.run_until([&] { return standby.has_swept(); }));
  EXPECT_TRUE(find_service(cluster, host("h2"), 1)) << standby.log();
}

TEST_F(CopyByQueries, AfterTwoLostRequestsDoesNotUndoWhatTheMasterLaterDeletes) {
  ASSERT_TRUE(register_service(cluster, host("h3"), 2));
  Manager standby = restart_standby({daemon::kMirrorAttribute});
  ASSERT_TRUE(cluster.run_until([&] { return standby.is_in(wire::SmState::kStandby); }));
  cluster.run_for(3s);
  ASSERT_THAT(standby.log(), HasSubstr("by SA queries"));
  fabric.unlink(fabric.id("h7"));
  cluster.settle();
  ASSERT_TRUE(delete_service(cluster, host("h3"), 2));
  fabric.relink(fabric.id("h7"));
  cluster.run_for(15s);
  EXPECT_TRUE(find_service(cluster, host("h2"), 1));
  EXPECT_FALSE(find_service(cluster, host("h2"), 2)) << master.log();
}

TEST_F(Failover, TheMirrorIsRefusedWithoutTheKeys) {
  wire::Mad request = wire::Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kGetTable,
                                         daemon::kMirrorAttribute);
  const auto is_answered = [&](Key sa_key, Key sm_key) {
    const auto asked = daemon::MirrorRequest()
                           .set(daemon::MirrorRequest::kSmKey, sm_key)
                           .set(daemon::MirrorRequest::kVersion, daemon::kMirrorVersion);
    request.set(wire::Sa::kSmKey, sa_key).set(wire::Sa::kData, wire::Bytes<200>::from(asked.bytes));
    return subscriber.ask_sa(request).has_value();
  };
  EXPECT_TRUE(is_answered(Key(1), Key(1)));
  EXPECT_FALSE(is_answered(Key(0), Key(1)));
  EXPECT_FALSE(is_answered(Key(1), Key(2)));
}

TEST_F(Failover, TenMinutesOfLossFaultsAndLoadCauseNoTakeover) {
  Manager& standby = start_standby();
  fabric.faults().request_loss = fabric.faults().reply_loss = 0.05;
  for (int second = 0; second < 600; ++second) {
    const sim::NodeId spine = fabric.id(second / 20 % 2 == 0 ? "spine0" : "spine1");
    if (second % 20 == 3) fabric.unlink(spine);
    if (second % 20 == 9) fabric.relink(spine);
    for (int query = 0; query < 3; ++query) find_path(cluster, host("h2"), fabric.port("h5").guid);
    cluster.run_for(1s);
  }
  EXPECT_THAT(standby.log(), testing::Not(HasSubstr("master of the subnet")));
}

using Restart = Failover;

TEST_F(Restart, ForgetsNothing) {
  register_everything();
  master.stop();
  cluster.run_for(30s);
  expect_nothing_forgotten(cluster.start());
}

TEST_F(Restart, AfterACrashForgetsNothingOlderThanASecond) {
  register_everything();
  cluster.run_for(1001ms);
  master.kill();
  expect_nothing_forgotten(cluster.start());
}

TEST_F(Restart, TheAuditThatFollowsFindsNoReasonToSweep) {
  master.kill();
  Manager& restarted = cluster.bring_up();
  const std::uint64_t sweeps = restarted.daemon().sweep_count();
  cluster.run_for(2min);
  EXPECT_EQ(restarted.daemon().sweep_count(), sweeps) << restarted.log();
}

TEST_F(Restart, GivesAHostThatWasOffItsOldLid) {
  const Lid lid = fabric.port("h5").lid();
  for (const char* const name : {"h2", "h5"}) fabric.unlink(fabric.id(name));
  master.stop();
  cluster.bring_up();
  fabric.reboot(fabric.id("h5"));
  fabric.relink(fabric.id("h5"));
  cluster.settle();
  EXPECT_EQ(fabric.port("h5").lid(), lid);
}

TEST_F(Restart, DropsWhatARebootedHostHadJoined) {
  register_everything();
  master.stop();
  fabric.reboot(fabric.id("h5"));
  cluster.bring_up();
  EXPECT_TRUE(cluster.judge().multicast(host("h2"), mlid).copies.empty());
}

TEST_F(Restart, MendsTablesThatAreUnsound) {
  master.stop();
  const sim::PortRef leaf = host("leaf1");
  wire::LftBlock block = subscriber.get<wire::LftBlock>(leaf).value();
  block.put(fabric.port("h2").lid().value, 3);
  subscriber.set(leaf, block);
  ASSERT_FALSE(cluster.sound());
  fabric.reset_statistics();
  cluster.bring_up();
  EXPECT_TRUE(cluster.sound());
  // The entry closes a loop, so the two spines' entries for that LID are cut while it is put right.
  EXPECT_EQ(cluster.table_sets(), 5);
}

TEST_F(Restart, ReportsPoorBalanceAndKeepsIt) {
  fabric.unlink(fabric.id("spine1"));
  cluster.settle();
  std::map<sim::PortRef, wire::LftBlock> tables;
  for (const char* const leaf : {"leaf0", "leaf1", "leaf2", "leaf3"})
    tables[host(leaf)] = subscriber.get<wire::LftBlock>(host(leaf)).value();
  fabric.relink(fabric.id("spine1"));
  cluster.settle();
  master.stop();
  for (auto& [leaf, block] : tables) {
    block.put(fabric.port("spine1").lid().value, 4);
    subscriber.set(leaf, block);
  }
  fabric.reset_statistics();
  EXPECT_THAT(cluster.bring_up().log(), HasSubstr("of the bandwidth that new ones would"));
  EXPECT_EQ(cluster.table_sets(), 0);
}

TEST_F(Restart, WithAnotherEngineRoutesAfresh) {
  master.stop();
  config::Config config;
  config.routing.engines = {"updn"};
  EXPECT_THAT(cluster.bring_up(config).log(),
              testing::AllOf(HasSubstr("routed by updn"), testing::Not(HasSubstr("are kept"))));
}

TEST_F(Restart, SetsAnyDamagedFileAsideAndKeepsTheFabricsLids) {
  register_everything();
  master.stop();
  const daemon::ByteString good = cluster.disk("h0").file.value();
  for (std::size_t at = 0; at < good.size(); at += 37) {
    daemon::ByteString damaged = good;
    at % 2 == 0 ? void(damaged[at] ^= 0x10) : damaged.resize(at);
    cluster.disk("h0").file = damaged;
    Manager& manager = cluster.bring_up();
    EXPECT_THAT(manager.log(), HasSubstr("is kept as state.damaged"));
    EXPECT_EQ(cluster.disk("h0").damaged_file, damaged);
    for (const auto& [port, lid] : lids) EXPECT_EQ(fabric.port(port).lid(), lid);
    manager.stop();
  }
}

TEST_F(Restart, RefusesANewerFormatAndLeavesItAlone) {
  master.stop();
  const daemon::ByteString newer = daemon::seal_state({.version = daemon::kStateVersion + 1});
  cluster.disk("h0").file = newer;
  EXPECT_THAT([&] { cluster.start(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("run the newer ibsmd")));
  EXPECT_EQ(cluster.disk("h0").file, newer);
}

TEST_F(Restart, AFullDiskStopsNothing) {
  cluster.disk("h0").is_full = true;
  register_everything();
  cluster.run_for(10s);
  EXPECT_THAT(master.log(), testing::ContainsRegex("No space left on device[^\n]*\n$"));
  cluster.disk("h0").is_full = false;
  cluster.run_for(2s);
  master.kill();
  expect_nothing_forgotten(cluster.start());
}

TEST_F(Restart, RefusesToLosePartitionsWithTheirFile) {
  config::Config missing;
  missing.partitions.default_file_is_missing = true;
  master.stop();
  cluster.bring_up(missing).stop();

  config::Config partitioned;
  partitioned.partitions.list = {{.key = PKey(0x10)}};
  Manager& manager = cluster.bring_up(partitioned);
  manager.reload(missing);
  cluster.settle();
  EXPECT_EQ(manager.daemon().config(), partitioned);
  manager.kill();
  EXPECT_THAT([&] { cluster.start(missing); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("were in force")));
}

TEST(FirstStart, ImportsOpenSmsLids) {
  Cluster cluster(sim::star(3));
  cluster.disk("h0").opensm_files["guid2lid"] =
      fmt::format("{} 0x0123 0x0123\r\n\r\nnonsense\r\n", cluster.fabric().port("h2").guid);
  EXPECT_THAT(cluster.bring_up().log(), HasSubstr("first line 3"));
  EXPECT_EQ(cluster.fabric().port("h2").lid(), Lid(0x123));
}

}  // namespace
}  // namespace ibsmd::support
