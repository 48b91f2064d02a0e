// Whose settings are in force, and who is told the secret ones.

#include "daemon/ha/mirror/protocol.hpp"
#include "tests/simulation/requests.hpp"
#include "tests/simulation/tenancy.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using wire::Mad;
using wire::PortInfo;
using wire::SmState;

using Policy = Tenancy;

TEST_F(Policy, AStandbyWithNoFileKeepsEveryTable) {
  Manager& master = start(with_tenants(5), "h0");
  Manager& standby = start(ranked(1), "h7");
  for (Manager* const manager : {&master, &standby})
    EXPECT_THAT(problems_of(*manager), HasSubstr("config_differs: on h7, partitions.list"));
  const KeyTables before = tenants_keys();
  keep_apart("h1", "h4");
  master.kill();
  expect_to_rule(standby);
  EXPECT_EQ(tenants_keys(), before);
  EXPECT_TRUE(talk("h1", "h2"));
}

TEST_F(Policy, AStartWithLostOrDamagedStateKeepsEveryTable) {
  start(with_tenants(0), "h0").stop();
  const KeyTables before = tenants_keys();
  keep_apart("h1", "h4");
  for (const auto& file : {std::optional<daemon::ByteString>(), std::optional(daemon::ByteString(99, 7))}) {
    cluster.disk("h0").file = file;
    Manager& manager = start({}, "h0");
    EXPECT_EQ(tenants_keys(), before);
    EXPECT_THAT(problems_of(manager), HasSubstr("partitions that no file gives"));
    manager.stop();
  }
}

TEST_F(Policy, WithNoneWrittenANewHostReachesOnlyTheSaAndARebootedOneGetsItsKeysBack) {
  fabric.unlink(fabric.id("h3"));
  kill_and_wipe(start(with_tenants(0), "h0"), "h0");
  start({}, "h7");
  fabric.relink(fabric.id("h3"));
  fabric.reboot(fabric.id("h2"));
  cluster.settle();
  EXPECT_THAT(fabric.port("h3").pkeys, ElementsAre(partition_of(kDefaultPKey)));
  EXPECT_TRUE(talk("h3", "h7"));
  EXPECT_TRUE(talk("h1", "h2"));
  EXPECT_FALSE(talk("h2", "h4"));
}

TEST_F(Policy, PartitionsOutlastTheirLinesUntilAnOpenFabricIsWritten) {
  Manager& master = start(with_tenants(0), "h0");
  reload(master, {});
  EXPECT_FALSE(talk("h1", "h4"));
  EXPECT_THAT(problems_of(master), HasSubstr("is in force, but not in the file"));
  reload(master, {.partitions = {.list = {{partition_of_hosts(partition_of(kDefaultPKey), "*")}}}});
  EXPECT_TRUE(talk("h1", "h4"));
  EXPECT_EQ(problems_of(master), "");
}

TEST_F(Policy, AHostRemovedOnTheMasterStaysOutThroughTakeoverRestartAndFailback) {
  Manager& master = start(with_tenants(5), "h0");
  Manager& standby = start(with_tenants(1), "h7");
  ASSERT_TRUE(talk("h1", "h3"));
  reload(master, with_tenants(5, "h[12]"));
  keep_apart("h1", "h3");
  master.kill();
  expect_to_rule(standby);
  standby.stop();
  Manager& restarted = start(with_tenants(1), "h7");
  expect_to_rule(restarted);
  EXPECT_THAT(problems_of(restarted), HasSubstr("config_differs"));
  expect_to_rule(start(with_tenants(5, "h[12]"), "h0"));
  reload(restarted, with_tenants(1, "h[12]"));
  EXPECT_EQ(problems_of(restarted), "");
}

TEST_F(Policy, AnEditCountsOnAStandbyTooAndTheMastersReloadPutsItsWholeFileBack) {
  Manager& master = start(with_tenants(5), "h0");
  Manager& standby = start(with_tenants(1), "h7");
  reload(standby, with_tenants(1, "h[12]"));
  EXPECT_FALSE(talk("h1", "h3"));
  EXPECT_THAT(problems_of(master), HasSubstr("config_differs: on h0"));
  reload(master, with_tenants(5));
  EXPECT_TRUE(talk("h1", "h3"));
}

TEST_F(Policy, AnEditCountsAtTheRestartOfALoneDaemon) {
  start(with_tenants(0), "h0").stop();
  Manager& manager = start(with_tenants(0, "h[126]"), "h0");
  EXPECT_FALSE(talk("h1", "h3"));
  EXPECT_TRUE(talk("h1", "h6"));
  EXPECT_EQ(problems_of(manager), "");
}

TEST_F(Policy, AFileThatIsReadForTheFirstTimeYieldsEvenAtAHigherPriority) {
  start(with_tenants(1), "h0");
  keep_apart("h1", "h6");
  Manager& newcomer = start(with_tenants(9, "h[1236]"), "h7");
  expect_to_rule(newcomer);
  EXPECT_THAT(problems_of(newcomer), HasSubstr("config_differs: on h7"));
}

TEST_F(Policy, AHostThatLeavesIndexZeroGetsTheDefaultKeyThere) {
  const auto at_index0 = [](const std::string& red) {
    config::Config config = with_tenants(0, red);
    config.partitions.list->front().wants_index0 = true;
    return config;
  };
  Manager& master = start(at_index0("h[123]"), "h0");
  ASSERT_EQ(fabric.port("h3").pkey(0), as_full_member(kRedKey));
  reload(master, at_index0("h[12]"));
  EXPECT_THAT(fabric.port("h3").pkeys, ElementsAre(partition_of(kDefaultPKey)));
}

TEST_F(Policy, MembersThatMatchNoPortAreNamed) {
  config::Config config = with_tenants(0);
  config.partitions.list->front().members = {{{.guids = {fabric.node("h2").guid}}}};
  config.partitions.list->back().members = {{{.descriptions = {"nobody"}}}};
  Manager& master = start(config, "h0");
  EXPECT_THAT(problems_of(master),
              AllOf(HasSubstr("the node GUID of h2"), HasSubstr(fmt::format("{}", fabric.port("h2").guid))));
  EXPECT_THAT(master.log(), testing::ContainsRegex("no member of partition [^\n]*0x0020"));
  reload(master, with_tenants(0));
  EXPECT_EQ(problems_of(master), "");
}

TEST_F(Policy, DifferentKeysDegradeBothUntilOneFileIsMended) {
  for (const auto& [key, name] :
       {std::pair(&config::Keys::sm_key, "another SM_Key"), {&config::Keys::sa_key, "another SA_Key"}}) {
    config::Config first = ranked(5);
    config::Config second = ranked(1);
    first.keys.*key = Key(0x1111);
    second.keys.*key = Key(0x2222);
    Manager& master = start(first, "h0");
    Manager& other = start(second, "h7");
    for (Manager* const manager : {&master, &other}) EXPECT_THAT(problems_of(*manager), HasSubstr(name));
    second.keys = first.keys;
    reload(other, second);
    cluster.run_for(30s);
    EXPECT_TRUE(other.is_in(SmState::kStandby)) << other.log();
    EXPECT_EQ(problems_of(master) + problems_of(other), "");
    kill_and_wipe(master, "h0");
    kill_and_wipe(other, "h7");
  }
}

TEST_F(Policy, APairChangesAllItsKeysWithOneReloadAndStaysAPair) {
  config::Config config = ranked(5);
  config.keys = {Key(0x11), Key(0x12), Key(0x13), 2};
  Manager& master = start(config, "h0");
  Manager& standby = start({.keys = config.keys}, "h7");
  config.keys = {Key(0x21), Key(0x22), Key(0x23), 2};
  reload(master, config);
  cluster.run_for(30s);
  EXPECT_THAT(standby.log(), Not(HasSubstr("master of the subnet")));
  ASSERT_TRUE(register_service(cluster, host("h3"), 1));
  cluster.settle();
  master.kill();
  expect_to_rule(standby);
  EXPECT_EQ(standby.daemon().config().keys, config.keys);
  EXPECT_EQ(fabric.port("h3").info[PortInfo::kMKey], Key(0x23));
  EXPECT_TRUE(find_service(cluster, host("h3"), 1));
  EXPECT_TRUE(cluster.sound());
}

// The ports hide their M_Key, but can be read. The SM_Key and the SA_Key are the default.
struct Secrets : Tenancy {
  static constexpr std::string_view kMKeyBytes = "MKeyMKey";
  static constexpr std::string_view kMKeyText = "4d4b65794d4b6579";
  static constexpr Key kSecretMKey{0x4D4B'6579'4D4B'6579};
  static constexpr std::string_view kServiceKey = "a service's key.";

  static config::Config locked(std::uint8_t priority) {
    return {.election = {.priority = priority}, .keys = {.m_key = kSecretMKey, .m_key_protection = 1}};
  }
  static auto tells_all() { return AllOf(HasSubstr(kMKeyBytes), HasSubstr(kServiceKey)); }
  static auto tells_nothing() {
    return AllOf(Not(HasSubstr(kMKeyBytes)), Not(HasSubstr(kMKeyText)), Not(HasSubstr(kServiceKey)));
  }
  static std::string text_of(std::span<const std::uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

  void SetUp() override {
    using Record = wire::ServiceRecord;
    Record record;
    record.set(Record::kId, 1).set(Record::kGid, {kLinkLocalPrefix, fabric.port("h2").guid});
    record.set(Record::kLeaseSeconds, Record::kEndlessLease)
        .set(Record::kKey, wire::Bytes<16>::from(daemon::ByteString(kServiceKey.begin(), kServiceKey.end())));
    Mad request = Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kSet, Record::kAttribute);
    request.set(wire::Sa::kData, wire::Bytes<200>::from(record.bytes))
        .set(wire::Sa::kComponentMask,
             wire::mask_of(Record::kId, Record::kGid, Record::kLeaseSeconds, Record::kKey));
    ASSERT_EQ(Client(cluster, "h2").ask_sa(request).value().mad[Mad::kStatus], wire::Status::kOk);
  }

  std::string ask_for_table(wire::AttributeId attribute, Key sa_key,
                            std::span<const std::uint8_t> data = {}) {
    Mad request = Mad::request(wire::MadClass::kSubnetAdministration, wire::Method::kGetTable, attribute);
    request.set(wire::Sa::kSmKey, sa_key).set(wire::Sa::kData, wire::Bytes<200>::from(data));
    const vendor::Message reply = asker.ask_sa(request).value();
    EXPECT_EQ(reply.mad[Mad::kStatus], wire::Status::kOk);
    return text_of(reply.bytes());
  }
  std::string ask_for_records(Key sa_key) {
    return ask_for_table(wire::PortInfoRecord::kAttribute, sa_key) +
           ask_for_table(wire::ServiceRecord::kAttribute, sa_key);
  }
  std::string ask_for_mirror(Key m_key) {
    using Request = daemon::MirrorRequest;
    Request asked;
    asked.set(Request::kSmKey, Key(1)).set(Request::kVersion, daemon::kMirrorVersion);
    return ask_for_table(daemon::kMirrorAttribute, Key(1),
                         asked.set(Request::kMKeys, daemon::ShownMKeys::of({m_key})).bytes);
  }
  std::string ask_for_pages(Key m_key) {
    using Request = daemon::PageRequest;
    Request asked;
    asked.set(Request::kAsker, fabric.port("h3").guid).set(Request::kMark, sm::MarkedSmInfo::kIbsmd);
    asked.set(Request::kSmKey, Key(1)).set(Request::kSaKey, Key(1)).set(Request::kWantsAll, true);
    asked.set(Request::kMKeys, daemon::ShownMKeys::of({m_key}));
    std::string all;
    for (std::uint32_t page = 0; page < 400; ++page) {
      const auto reply = asker.smp(asker.path_to(host("h0")), wire::Method::kGet, wire::SmInfo::kAttribute, 0,
                                   wire::SmpData::from(asked.set(Request::kPage, page).bytes));
      all += text_of(
          daemon::PageReply::from(reply.value()[wire::Smp::kData].bytes)[daemon::PageReply::kData].bytes);
    }
    return all;
  }
  std::string stored_on(std::string_view node) { return text_of(cluster.disk(node).file.value()); }

  Manager& master = start(locked(5), "h0");
  Client asker{cluster, "h3"};
};

TEST_F(Secrets, AreMirroredOnlyToWhoeverShowsTheMKey) {
  EXPECT_THAT(ask_for_mirror(Key(0xBAD)), AllOf(HasSubstr("subnet.lmc"), tells_nothing()));
  EXPECT_THAT(ask_for_mirror(kSecretMKey), tells_all());
}

TEST_F(Secrets, GoByDirectedRouteOnlyToWhoeverShowsTheMKey) {
  EXPECT_THAT(ask_for_pages(kSecretMKey), tells_all());
  EXPECT_THAT(ask_for_pages(Key(0xBAD)), AllOf(HasSubstr("subnet.lmc"), tells_nothing()));
}

TEST_F(Secrets, AreInRecordsOnlyForAnSaKeyThatIsItselfSecret) {
  EXPECT_THAT(ask_for_records(Key(1)), tells_nothing());
  config::Config config = locked(5);
  config.keys.sa_key = Key(0x5EC);
  reload(master, config);
  EXPECT_THAT(ask_for_records(Key(0x5EC)), tells_all());
}

TEST_F(Secrets, AreKeptFromAnSmWithNoSettingsWhichIsNotHandedTheSubnet) {
  Manager& stranger = start(ranked(9), "h7");
  cluster.run_for(30s);
  EXPECT_TRUE(master.is_in(SmState::kMaster));
  EXPECT_THAT(problems_of(master), HasSubstr("the SM on h7 lacks the M_Key"));
  EXPECT_THAT(problems_of(stranger), HasSubstr("lacks the subnet's M_Key"));
  stranger.stop();
  EXPECT_THAT(stored_on("h7"), tells_nothing());
}

TEST_F(Secrets, ReachAStandbyThatHoldsTheMKey) {
  Manager& standby = start(locked(1), "h7");
  EXPECT_EQ(problems_of(master) + problems_of(standby), "");
  EXPECT_THAT(stored_on("h7"), tells_all());
}

}  // namespace
}  // namespace ibsmd::support
