#include "operator.hpp"
#include "tests/simulation/requests.hpp"

namespace ibsmd::control {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// Eight hosts. SMs run on h0 and h7.
struct TenantCommands : testing::Test, Operator {
  explicit TenantCommands(sim::Topology topology = sim::fat_tree2(4))
      : Operator(std::move(topology), with_secret_keys()) {}

  void create(const std::string& name, const std::string& pkey) {
    ask("tenant create", {{"name", name}, {"pkey", pkey}});
  }
  boost::json::value add(const std::string& tenant, const std::string& hosts) {
    return ask("tenant add", {{"tenant", tenant}, {"hosts", hosts}});
  }
  boost::json::value move_to_blue(const std::string& hosts) {
    return ask("tenant move", {{"from", "red"}, {"to", "blue"}, {"hosts", hosts}});
  }
  void fill() {
    create("red", "0x10");
    create("blue", "0x20");
    add("red", "h[1-3]");
    add("blue", "h4\nh5");
  }
  std::vector<std::uint16_t> keys(std::string_view host) {
    std::vector<std::uint16_t> values;
    for (const PKey key : fabric().port(host).pkeys) values.push_back(key.value);
    return values;
  }
  bool talk(std::string_view one, std::string_view other) {
    return static_cast<bool>(cluster.judge().can_talk(fabric().endport(one), fabric().endport(other)));
  }
  std::string guid(std::string_view host) { return fmt::format("{}", fabric().port(host).guid); }
  const daemon::Tenants& tenants() const { return master->daemon().settings().tenancy()->tenants; }
  void reload(std::vector<config::Partition> partitions) {
    config::Config config = with_secret_keys();
    config.partitions.list = std::move(partitions);
    master->reload(config);
    cluster.settle();
  }
};

TEST(TenantKeys, TheCommandsAreRefusedUntilAllThreeKeysAreSecretAndProtected) {
  for (int weak = 0; weak < 4; ++weak) {
    config::Config config = with_secret_keys();
    if (weak == 0) config.keys.m_key = Key();
    if (weak == 1) config.keys.sm_key = Key(1);
    if (weak == 2) config.keys.sa_key = Key(1);
    if (weak == 3) config.keys.m_key_protection = 0;
    Operator op(sim::fat_tree2(4), config);
    EXPECT_THAT(op.refusal("tenant create", {{"name", "red"}}),
                HasSubstr("set keys.m_key, keys.sm_key and keys.sa_key"));
  }
}

TEST_F(TenantCommands, KeepTenantsApartFromEachOtherAndFromTheRestAndSaySoFirst) {
  EXPECT_THAT(serialize(ask("tenant create", {{"name", "first"}}).at("notes")),
              HasSubstr("once the first host"));
  EXPECT_TRUE(talk("h1", "h6"));
  fill();
  EXPECT_THAT(keys("h1"), ElementsAre(0x8010, 0x7FFF));
  EXPECT_TRUE(talk("h1", "h3") && talk("h4", "h5"));
  EXPECT_FALSE(talk("h1", "h4") || talk("h1", "h6"));
  for (const std::string tenant : {"red", "blue"}) ask("tenant delete", {{"tenant", tenant}});
  EXPECT_THAT(keys("h1"), ElementsAre(0x7FFF));
  EXPECT_FALSE(talk("h1", "h4"));
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(TenantCommands, ADryRunSaysWhatTheCommandThenDoesAndARepeatDoesNothing) {
  fill();
  for (const auto& [command, arguments] : std::vector<std::pair<std::string, Arguments>>{
           {"tenant create", {{"name", "green"}}},
           {"tenant add", {{"tenant", "green"}, {"hosts", "h6"}}},
           {"tenant move", {{"from", "red"}, {"to", "0x20"}, {"hosts", "h[1-2]"}}},
           {"tenant set", {{"tenant", "blue"}, {"mtu", "4096"}, {"rate", "2.5"}}},
           {"tenant remove", {{"tenant", "blue"}, {"hosts", "h1"}}},
           {"tenant delete", {{"tenant", "blue"}}}}) {
    const daemon::Tenants before = tenants();
    Arguments dry = arguments;
    dry["dry-run"];
    const boost::json::value foretold = ask(command, dry).at("changes");
    EXPECT_TRUE(tenants() == before) << command;
    EXPECT_FALSE(foretold.as_array().empty()) << command;
    EXPECT_EQ(ask(command, arguments).at("changes"), foretold) << command;
    cluster.settle();
    fabric().reset_statistics();
    EXPECT_THAT(ask(command, arguments).at("changes").as_array(), IsEmpty()) << command;
    EXPECT_EQ(fabric().statistics().sets.total(), 0) << command;
  }
}

TEST_F(TenantCommands, AMistakeAnywhereInACommandChangesNothing) {
  fill();
  const daemon::Tenants before = tenants();
  const auto adding = [&](const std::string& hosts) {
    return refusal("tenant add", {{"tenant", "red"}, {"hosts", hosts}});
  };
  EXPECT_THAT(adding("h6\nnobody"), HasSubstr("no host in the fabric is called 'nobody'"));
  EXPECT_THAT(adding("h6\nh4"), HasSubstr("h4 is in tenant blue (0x0020)"));
  EXPECT_THAT(adding("h6\nleaf1"), HasSubstr("is a switch"));
  EXPECT_THAT(adding("0x0"), HasSubstr("no port can have"));
  EXPECT_THAT(adding(std::to_string(fabric().port("h6").lid().value)), HasSubstr("no host"));
  EXPECT_THAT(refusal("tenant move", {{"from", "red"}, {"to", "blue"}, {"hosts", "h1,h6"}}),
              HasSubstr("h6 is not in tenant red"));
  EXPECT_THAT(refusal("tenant create", {{"name", "red"}, {"pkey", "0x11"}}), HasSubstr("exists already"));
  EXPECT_THAT(refusal("tenant create", {{"name", "pink"}, {"pkey", "0x8010"}}),
              HasSubstr("red (0x0010) has that P_Key"));
  for (const std::string pkey : {"0", "0xffff", "0x10011", "x"})
    EXPECT_THAT(refusal("tenant create", {{"name", "pink"}, {"pkey", pkey}}),
                HasSubstr("give 0x1 to 0x7ffe"));
  for (const std::string name : {"", "17", "a b", "=cmd"})
    EXPECT_THAT(refusal("tenant create", {{"name", name}}), HasSubstr("cannot be called"));
  EXPECT_THAT(refusal("tenant set", {{"tenant", "red"}, {"mtu", "4096"}, {"rate", "11"}}),
              HasSubstr("rate cannot be"));
  EXPECT_TRUE(tenants() == before);
}

TEST_F(TenantCommands, AMovingHostIsNeverInBothAndOnlyItsPortsAreWritten) {
  fill();
  std::set<sim::NodeId> written;
  fabric().faults().after_set = [&](const sim::Journey& journey, const wire::Mad&) {
    written.insert(journey.to.node);
    EXPECT_FALSE(talk("h1", "h3") && talk("h3", "h4"));
  };
  const auto result = move_to_blue("h3");
  EXPECT_THAT(keys("h3"), ElementsAre(0x8020, 0x7FFF));
  EXPECT_THAT(written, testing::UnorderedElementsAre(fabric().id("h3"), fabric().id("leaf1")));
  EXPECT_EQ(result.at("problem_count"), 0);
  EXPECT_THAT(events({{"node", "h3"}}),
              Contains("tenant: h3: move from red (0x0010) to blue (0x0020), by ibsmd"));
}

TEST_F(TenantCommands, AMovedHostLosesItsGroupsServicesAndSubscriptions) {
  fill();
  support::Client client(cluster, "h3");
  ASSERT_TRUE(support::register_service(cluster, fabric().endport("h3"), 7));
  ASSERT_TRUE(support::subscribe(client));
  ASSERT_TRUE(
      support::join(cluster, fabric().endport("h3"), support::test_mgid(1), wire::kFullMember, PKey(0x8010)));
  const auto holds = [&](daemon::ChunkKind kind) {
    cluster.settle();
    return !master->daemon().continuity().archive().get({kind}).empty();
  };
  ASSERT_TRUE(holds(daemon::ChunkKind::kServices) && holds(daemon::ChunkKind::kSubscriptions));
  move_to_blue("h3");
  EXPECT_THAT(ask("groups", {{"node", "h3"}}).at("groups").as_array(), IsEmpty());
  EXPECT_FALSE(holds(daemon::ChunkKind::kServices));
  EXPECT_FALSE(holds(daemon::ChunkKind::kSubscriptions));
}

TEST_F(TenantCommands, ANameIsResolvedOnceSoARenamedHostNeitherEntersNorEscapes) {
  fill();
  fabric().set_description(fabric().id("h6"), "h1");
  fabric().set_description(fabric().id("h1"), "elsewhere");
  fabric().set_description(fabric().id("h2"), "h1");
  cluster.settle();
  EXPECT_THAT(keys("h6"), ElementsAre(0x7FFF));
  move_to_blue("h1");
  EXPECT_THAT(keys("h1"), Contains(0x8020));
  EXPECT_THAT(keys("h2"), Contains(0x8010));
}

TEST_F(TenantCommands, SaysWhichPortsAreStillToCome) {
  fill();
  fabric().unlink(fabric().id("h1"));
  cluster.settle();
  fabric().faults().on_smp = [id = fabric().id("h2")](const sim::Journey& journey, wire::Mad& mad) {
    return journey.to.node == id && mad[wire::Mad::kMethod] == wire::Method::kSet ? sim::Fate::kDrop
                                                                                  : sim::Fate::kDeliver;
  };
  const auto result = move_to_blue("h1,h2");
  EXPECT_THAT(serialize(result.at("pending")),
              AllOf(HasSubstr(R"("h1","reason":"it is not in the fabric)"), HasSubstr(R"("name":"h2")")));
  EXPECT_FALSE(talk("h2", "h3"));
  fabric().faults().on_smp = nullptr;
  fabric().relink(fabric().id("h1"));
  cluster.run_for(60s);
  EXPECT_TRUE(talk("h1", "h4") && talk("h2", "h4"));

  cluster.disk("h0").is_full = true;
  const auto unstored = move_to_blue("h3");
  EXPECT_EQ(unstored.at("stored"), false);
  EXPECT_EQ(unstored.at("problem_count"), 1);
}

TEST_F(TenantCommands, ARemovalIsNotCalledDoneWhileTheHostKeepsTheKey) {
  fill();
  fabric().faults(fabric().id("h2")).ignores_sets_of = wire::PKeyBlock::kAttribute;
  for (int time = 0; time < 2; ++time)
    EXPECT_EQ(ask("tenant remove", {{"tenant", "red"}, {"hosts", "h2"}}).at("problem_count"), 1);
  EXPECT_THAT(keys("h2"), Contains(0x8010));
  EXPECT_THAT(refusal("tenant remove", {{"tenant", "red"}, {"hosts", "0xabc"}}),
              HasSubstr("is in no tenant"));
}

TEST_F(TenantCommands, WhatIsAcknowledgedOutlastsAKillAtThatMomentAReloadAndARestart) {
  support::Manager& standby = cluster.start(with_secret_keys(), "h7");
  cluster.settle();
  fill();
  EXPECT_EQ(move_to_blue("h3").at("mirrored"), true);
  std::exchange(master, &standby)->kill();
  fabric().reboot(fabric().id("h3"));
  cluster.run_for(20s);
  ask("reload");
  EXPECT_THAT(keys("h3"), ElementsAre(0x8020, 0x7FFF));
  master->kill();
  fabric().reboot(fabric().id("h3"));
  master = &cluster.bring_up(with_secret_keys());
  EXPECT_THAT(keys("h3"), ElementsAre(0x8020, 0x7FFF));
}

TEST_F(TenantCommands, ChangesOnBothSidesOfASplitAreKeptAndTheLaterOneOfAHostWins) {
  support::Manager* other = &cluster.start(with_secret_keys(), "h7");
  cluster.settle();
  fill();
  create("green", "0x30");
  for (const PortNumber uplink : {PortNumber{3}, PortNumber{4}}) fabric().unlink(at("leaf3", uplink));
  cluster.run_for(20s);
  move_to_blue("h[1-2]");
  std::swap(master, other);
  ask("tenant move", {{"from", "red"}, {"to", "green"}, {"hosts", "h1"}});
  add("green", "h6");
  fabric().relink(fabric().id("leaf3"));
  cluster.run_for(30s);
  EXPECT_THAT(keys("h1"), ElementsAre(0x8030, 0x7FFF));
  EXPECT_THAT(keys("h2"), ElementsAre(0x8020, 0x7FFF));
  EXPECT_THAT(keys("h6"), ElementsAre(0x8030, 0x7FFF));
}

TEST_F(TenantCommands, SmsWhoseOwnHostsAreInTenantsStillMirrorAndReadCounters) {
  support::Manager& standby = cluster.start(with_secret_keys(), "h7");
  fill();
  EXPECT_THAT(serialize(add("red", "h0").at("notes")), HasSubstr("the SM's own port"));
  add("blue", "h7");
  cluster.settle();
  move_to_blue("h1");
  EXPECT_TRUE(standby.daemon().settings().tenancy()->tenants == tenants());
  cluster.run_for(130s);
  EXPECT_EQ(master->daemon().health().poller().counters().failures, 0);
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(TenantCommands, CommandsThatComeTogetherAreAllApplied) {
  create("red", "0x10");
  Log log("control");
  Controller controller(master->daemon(), log);
  std::vector<vendor::Task<Reply>> running;
  for (int host = 1; host < 7; ++host)
    running.push_back(controller.carry_out(
        {{"command", "tenant add"}, {"tenant", "red"}, {"hosts", fmt::format("h{}", host)}}));
  cluster.run_for(1s);
  for (vendor::Task<Reply>& reply : running) EXPECT_FALSE(reply.running() || reply.await_resume().is_refusal);
  EXPECT_THAT(tenants().members, SizeIs(6));
}

TEST_F(TenantCommands, LiveBesideTheFilesPartitionsAndAClashNamesBoth) {
  const config::Partition storage{.name = "storage",
                                  .key = PKey(1),
                                  .members = {{{.descriptions = {"h[16]"}}, config::Membership::kFull}}};
  const config::Partition open{.key = PKey(0x7FFF),
                               .members = {{{.adapters = true}, config::Membership::kFull}}};
  reload({open, storage});
  EXPECT_THAT(refusal("tenant create", {{"name", "red"}}), HasSubstr("write ALL=limited"));
  reload({storage});
  EXPECT_THAT(refusal("tenant create", {{"name", "red"}, {"pkey", "1"}}),
              AllOf(HasSubstr("tenant red (0x0001)"), HasSubstr("storage")));
  EXPECT_THAT(refusal("tenant create", {{"name", "storage"}}), HasSubstr("has the name of partition"));
  EXPECT_EQ(ask("tenant create", {{"name", "red"}}).at("pkey"), "0x0002");
  EXPECT_THAT(serialize(add("red", "h1,h2").at("notes")), HasSubstr("also has h1 in partition 0x0001"));
  EXPECT_TRUE(talk("h1", "h2") && talk("h1", "h6"));

  for (const std::string command : {"tenant remove", "tenant delete"})
    EXPECT_THAT(refusal(command, {{"tenant", "0x1"}, {"hosts", "h1"}}), HasSubstr("is in the configuration"));
  config::Partition usurper = storage;
  usurper.key = PKey(2);
  reload({usurper});
  EXPECT_THAT(problems(),
              ElementsAre(AllOf(HasSubstr("reload_refused"), HasSubstr("tenant red"), HasSubstr("storage"))));

  // A start cannot be refused, or the subnet would have no manager.
  master->kill();
  config::Config clashing = with_secret_keys();
  clashing.partitions.list = {open, usurper};
  master = &cluster.bring_up(clashing);
  EXPECT_THAT(problems(), ElementsAre(HasSubstr("tenant_clash"), HasSubstr("tenant_clash")));
  EXPECT_TRUE(talk("h1", "h2"));
  EXPECT_FALSE(talk("h1", "h6") || talk("h2", "h6"));
}

TEST_F(TenantCommands, PartitionsThatOnlyThePortsKnowAreNotReplaced) {
  reload({{.key = PKey(1), .members = {{{.descriptions = {"h[12]"}}, config::Membership::kFull}}}});
  master->kill();
  cluster.disk("h0").file.reset();
  master = &cluster.bring_up(with_secret_keys());
  EXPECT_THAT(refusal("tenant create", {{"name", "red"}}),
              HasSubstr("partitions that no configuration describes"));
}

struct TenantsOfServers : TenantCommands {
  TenantsOfServers() : TenantCommands(rail_fabric(2, 2)) {}
};

TEST_F(TenantsOfServers, ANameThatMayMeanMoreOrFewerPortsThanWereAddedUnderItIsRefused) {
  create("red", "0x10");
  create("blue", "0x20");
  fabric().unlink(fabric().id("h7"));
  cluster.settle();
  add("red", "gpu3\n" + guid("h7"));
  fabric().relink(fabric().id("h7"));
  fabric().set_description(fabric().id("h1"), "gpu2 mlx5_0");
  cluster.settle();
  const auto moving = [&](const std::string& hosts) {
    return refusal("tenant move", {{"from", "red"}, {"to", "blue"}, {"hosts", hosts}});
  };
  EXPECT_THAT(moving("gpu3"), HasSubstr("was added by GUID"));
  EXPECT_THAT(refusal("tenant add", {{"tenant", "red"}, {"hosts", "gpu2"}}), HasSubstr("names 3 nodes"));
  add("red", guid("h1") + "," + guid("h4"));
  EXPECT_THAT(moving("gpu2"), HasSubstr("two members were added as 'gpu2 mlx5_0'"));
}

TEST_F(TenantsOfServers, AServersNameMeansAllItsAdaptersAndAGuidJustOne) {
  create("red", "0x10");
  EXPECT_THAT(add("red", "gpu[2-3]").at("changes").as_array(), SizeIs(4));
  EXPECT_THAT(add("red", guid("h1").substr(2)).at("changes").as_array(), SizeIs(1));
  EXPECT_THAT(add("red", fmt::format("{}", fabric().node("h2").guid)).at("changes").as_array(), SizeIs(1));
  EXPECT_THAT(ask("tenant remove", {{"tenant", "red"}, {"hosts", "gpu3"}}).at("changes").as_array(),
              SizeIs(2));
}

}  // namespace
}  // namespace ibsmd::control
