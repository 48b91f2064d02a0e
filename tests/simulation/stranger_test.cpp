// Life beside SMs of another make.

#include "daemon/ha/state/state_file.hpp"
#include "tests/simulation/tenancy.hpp"
#include "tests/support/client.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using wire::Mad;
using wire::SmInfo;
using wire::SmState;

// It answers SMInfo and takes a handover, and configures nothing.
class OtherMake {
 public:
  OtherMake(World& world, std::string_view node, SmState state, std::uint8_t priority)
      : client_(world, node, vendor::PortRole::kManager) {
    info_.set(SmInfo::kGuid, world.fabric().port(node).guid).set(SmInfo::kSmKey, Key(1));
    info_.set(SmInfo::kState, state).set(SmInfo::kPriority, priority);
    client_.on_message = [this](const vendor::Message& request) { answer(request); };
    client_.port().claim_is_sm();
  }

  bool is_master() const { return info_[SmInfo::kState] == SmState::kMaster; }
  Client& client() { return client_; }

  bool is_busy = false;

 private:
  void answer(const vendor::Message& request) {
    if (is_busy || request.mad[Mad::kAttribute] != SmInfo::kAttribute) return;
    if (request.mad[Mad::kMethod] == wire::Method::kSet &&
        request.mad[Mad::kModifier] == static_cast<std::uint32_t>(wire::SmControl::kHandover))
      info_.set(SmInfo::kState, SmState::kMaster);
    const Mad reply = request.mad.response().set(wire::Smp::kData, wire::SmpData::from(info_.bytes));
    client_.port().send(request.address, reply.bytes, {});
  }

  Client client_;
  SmInfo info_;
};

struct Strangers : Tenancy {
  // It is master on h0, of a fabric that runs as `config` says.
  OtherMake& start_foreign_master(const config::Config& config = {}) {
    kill_and_wipe(start(config, "h0"), "h0");
    return foreign.emplace(cluster, "h0", SmState::kMaster, 0);
  }
  // Its GUID is lower than h7's.
  OtherMake& start_foreign_standby(std::uint8_t priority) {
    foreign.emplace(cluster, "h1", SmState::kStandby, priority);
    cluster.run_for(30s);
    return *foreign;
  }

  std::optional<OtherMake> foreign;
};

TEST_F(Strangers, OfEqualPriorityAreNamedAndNotHandedTenants) {
  Manager& master = start(with_tenants(0), "h7");
  EXPECT_FALSE(start_foreign_standby(0).is_master());
  EXPECT_THAT(problems_of(master), HasSubstr("stranger: the SM on h1"));
  master.stop();
  EXPECT_FALSE(foreign->is_master()) << "by a master that stops";

  Manager& restarted = start(with_tenants(0), "h7");
  expect_to_rule(restarted);
  foreign.reset();
  cluster.settle();
  EXPECT_EQ(problems_of(restarted), "");
}

TEST_F(Strangers, AreNotHandedTenantsThatOnlyThePortsKnow) {
  kill_and_wipe(start(with_tenants(0), "h7"), "h7");
  start_foreign_standby(0);
  Manager& master = start({}, "h7");
  cluster.run_for(30s);
  expect_to_rule(master);
  EXPECT_FALSE(foreign->is_master());
}

TEST_F(Strangers, AreHandedAFabricWithoutTenants) {
  Manager& master = start({}, "h7");
  EXPECT_TRUE(start_foreign_standby(0).is_master());
  EXPECT_TRUE(master.is_in(SmState::kStandby));
}

TEST_F(Strangers, OfHigherPriorityAreTheWayBack) {
  Manager& master = start(with_tenants(0), "h7");
  EXPECT_TRUE(start_foreign_standby(1).is_master());
  EXPECT_TRUE(master.is_in(SmState::kStandby));
}

TEST_F(Strangers, AreIgnoredAtAnyPriorityUntilTheyAreListed) {
  config::Config config = with_tenants(0);
  config.election.allowed_sm_guids = {fabric.port("h7").guid};
  Manager& master = start(config, "h7");
  EXPECT_FALSE(start_foreign_standby(15).is_master());
  EXPECT_THAT(problems_of(master), HasSubstr("is not in election.allowed_sm_guids"));
  config.election.allowed_sm_guids.push_back(fabric.port("h1").guid);
  reload(master, config);
  cluster.run_for(30s);
  EXPECT_TRUE(foreign->is_master());
}

TEST_F(Strangers, HaveTheirChangesPutBack) {
  start(with_tenants(0), "h7");
  const KeyTables before = tenants_keys();
  OtherMake& meddler = foreign.emplace(cluster, "h1", SmState::kMaster, 0);
  wire::PKeyBlock open;
  open.put(0, kDefaultPKey);
  for (const char* const name : {"h1", "h4"})
    ASSERT_EQ(meddler.client().set(host(name), open), wire::Status::kOk);
  ASSERT_NE(tenants_keys(), before);
  EXPECT_TRUE(cluster.run_until([&] { return tenants_keys() == before; }, 3s));
}

TEST_F(Strangers, ThatAreMasterFirstAreNotDeposedByANewcomersFile) {
  start_foreign_master(with_tenants(0));
  fabric.reset_statistics();
  Manager& standby = start(with_tenants(0), "h7");
  cluster.run_for(2min);
  EXPECT_TRUE(standby.is_in(SmState::kStandby));
  EXPECT_EQ(fabric.statistics().sets.total(), 0);
}

// The release that wrote format 1 did not mark itself as ibsmd.
TEST_F(Strangers, DoNotIncludeTheMasterOfAPairThatIsBeingUpgraded) {
  start_foreign_master(with_tenants(0));
  daemon::Archive old(cluster.clock());
  old.put({daemon::ChunkKind::kSettingsInForce}, {1, 0, 0, 0, 0});
  const daemon::ByteString chunks = old.encode(daemon::Archive::Scope::kDisk);
  cluster.disk("h7").file = daemon::seal_state({1, cluster.clock().wall_time(), chunks});
  Manager& standby = start(with_tenants(0), "h7");
  cluster.run_for(2min);
  EXPECT_TRUE(standby.daemon().continuity().has_had_partitions());
  EXPECT_TRUE(standby.is_in(SmState::kStandby)) << standby.log();
}

TEST_F(Strangers, ThatAreMasterAndFallSilentGetAMinute) {
  OtherMake& master = start_foreign_master();
  Manager& standby = start({}, "h7");
  fabric.reset_statistics();
  for (int bout = 0; bout < 2; ++bout) {
    master.is_busy = false;
    cluster.settle();
    master.is_busy = true;
    cluster.run_for(59s);
    EXPECT_EQ(fabric.statistics().sets.total(), 0) << standby.log();
  }
  EXPECT_TRUE(cluster.run_until([&] { return standby.has_swept(); }, 5s));
}

TEST_F(Strangers, ThatAreAlreadySilentWhenWeStartGetAMinuteToo) {
  start_foreign_master().is_busy = true;
  fabric.reset_statistics();
  Manager& standby = cluster.start({}, "h7");
  cluster.run_for(59s);
  EXPECT_EQ(fabric.statistics().sets.total(), 0) << standby.log();
  EXPECT_TRUE(cluster.run_until([&] { return standby.has_swept(); }, 10s));
}

TEST_F(Strangers, ThatDieAreReplacedAtOnceAndTheirTenantsStayApart) {
  start_foreign_master(with_tenants(0));
  const KeyTables before = tenants_keys();
  keep_apart("h1", "h4");
  Manager& standby = start({}, "h7");
  ASSERT_TRUE(standby.is_in(SmState::kStandby));
  foreign.reset();
  EXPECT_TRUE(cluster.run_until([&] { return standby.has_swept(); }, 1s));
  EXPECT_EQ(tenants_keys(), before);
}

}  // namespace
}  // namespace ibsmd::support
