#include "vendor/wire/virtual_ports.hpp"

#include "operator.hpp"
#include "sa/mgid.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/sim/forwarding.hpp"
#include "vendor/wire/adaptive_routing.hpp"

namespace ibsmd::control {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using wire::McMemberRecord;
using wire::PathRecord;
using wire::PortState;

constexpr Guid kFirstGuest{0xF1};
constexpr Guid kSecondGuest{0xF2};

// The SM is on h0. h1 has the first guest, and h2 the second, which needs a LID.
struct Guests : Operator {
  explicit Guests(const sim::Capabilities& adapters = {.virtualization = true}, bool is_on = true)
      : Operator(with_adapters(adapters), configuration(is_on)) {
    fabric().set_virtual_port(host("h1"), 1, kFirstGuest);
    fabric().set_virtual_port(host("h2"), 1, kSecondGuest, true);
    cluster.run_for(12s);
  }
  static sim::Topology with_adapters(const sim::Capabilities& adapters) {
    sim::Topology topology = sim::fat_tree2(4);
    for (const std::string name : {"h1", "h2", "h3"}) {
      topology.node(topology.id(name)).capabilities = adapters;
      topology.node(topology.id(name)).vendor_id = wire::kMellanoxVendorId;
    }
    return topology;
  }
  static config::Config configuration(bool is_on = true) {
    config::Config config = with_secret_keys();
    if (is_on) config.subnet.virtual_ports = config::VirtualPorts::kExperimental;
    return config;
  }

  sim::PortRef host(std::string_view name) { return fabric().endport(name); }
  const sim::VirtualPort& guest(std::string_view name, std::uint16_t index = 1) {
    return fabric().virtual_port(host(name), index);
  }
  void house(const std::string& pkey, const std::string& hosts) {
    ask("tenant add", {{"tenant", pkey}, {"hosts", hosts}, {"create", ""}});
  }
  std::uint64_t virtual_sets() {
    const sim::Tally& sets = fabric().statistics().sets;
    return sets[wire::VirtualizationInfo::kAttribute] + sets[wire::VPortInfo::kAttribute] +
           sets[wire::VPortPKeyBlock::kAttribute];
  }

  // As Linux asks from a virtual function: with a GRH to the SA's well-known GUID.
  template <class Record>
  std::optional<Record> ask_as_guest(std::string_view name, wire::Method method, const Record& record,
                                     std::uint64_t mask) {
    support::Client client(cluster, name);
    vendor::Address sa = client.sa_address();
    sa.global_route = {.gid = {kLinkLocalPrefix, Guid(0x0200'0000'0000'0002)},
                       .gid_index = sim::Virtualization::kFirstGidIndex + 1};
    wire::Mad request = wire::Mad::request(wire::MadClass::kSubnetAdministration, method, Record::kAttribute);
    request.set(wire::Sa::kComponentMask, mask).set(wire::Sa::kData, wire::Bytes<200>::from(record.bytes));
    const auto reply = client.ask(sa, request.bytes);
    if (!reply || reply->mad[wire::Mad::kStatus] != wire::Status::kOk) return std::nullopt;
    EXPECT_TRUE(reply->address.global_route);
    return Record::from(reply->mad[wire::Sa::kData].bytes);
  }
  std::optional<PathRecord> path_from_guest(std::string_view name, Guid to) {
    PathRecord record;
    record.set(PathRecord::kSourceGid, {kLinkLocalPrefix, guest(name).guid})
        .set(PathRecord::kDestinationGid, {kLinkLocalPrefix, to});
    return ask_as_guest(name, wire::Method::kGet, record,
                        wire::mask_of(PathRecord::kSourceGid, PathRecord::kDestinationGid));
  }
  std::optional<McMemberRecord> join_as_guest(std::string_view name, PKey pkey) {
    McMemberRecord record;
    record.set(McMemberRecord::kMgid, sa::broadcast_mgid(pkey, 2))
        .set(McMemberRecord::kJoinState, wire::kFullMember);
    record.set(McMemberRecord::kPortGid, {kLinkLocalPrefix, guest(name).guid});
    return ask_as_guest(
        name, wire::Method::kSet, record,
        wire::mask_of(McMemberRecord::kMgid, McMemberRecord::kPortGid, McMemberRecord::kJoinState));
  }
};

TEST(VirtualPorts, WhileTheFeatureIsOffNothingIsWrittenAndStatusSaysThatPortsCouldHaveSome) {
  for (const bool announces : {true, false}) {
    Guests bed({.virtualization = true, .announces_virtualization = announces}, false);
    EXPECT_EQ(bed.virtual_sets(), 0);
    EXPECT_EQ(bed.guest("h1").state, PortState::kDown);
    EXPECT_EQ(bed.ask("status").at_pointer("/virtual_ports/enabled"), false);
    EXPECT_GE(bed.ask("status").at_pointer("/virtual_ports/capable_ports").as_int64(), 3);
  }
}

TEST(VirtualPorts, ComeUpWithALidOnlyWhereTheyAskAndTheSaGivesPathsWithAHopLimit) {
  for (const bool arms : {false, true}) {
    Guests bed({.virtualization = true, .arms_virtual_ports = arms});
    EXPECT_EQ(bed.guest("h1").state, PortState::kActive);
    EXPECT_EQ(bed.guest("h2").state, PortState::kActive);
    EXPECT_EQ(bed.guest("h1").lid, Lid());
    const PathRecord there = bed.path_from_guest("h1", kSecondGuest).value();
    EXPECT_EQ(there[PathRecord::kSourceLid], bed.fabric().port("h1").lid());
    EXPECT_EQ(there[PathRecord::kDestinationLid], bed.guest("h2").lid);
    EXPECT_EQ(there[PathRecord::kHopLimit], 2);
    EXPECT_NE(bed.guest("h2").lid, bed.fabric().port("h2").lid());
    EXPECT_TRUE(follow_lid(bed.fabric().nodes(), bed.host("h7"), bed.guest("h2").lid,
                           sim::DataHeader{kDefaultPKey, Sl()})
                    .arrived());
    EXPECT_EQ(bed.path_from_guest("h2", kFirstGuest).value()[PathRecord::kSourceLid], bed.guest("h2").lid);
    EXPECT_EQ(bed.ask("virtual-ports", {{"node", "h2"}}).at_pointer("/virtual_ports/1/lid"),
              bed.guest("h2").lid.value);
    EXPECT_THAT(bed.problems(), IsEmpty());
    EXPECT_TRUE(bed.cluster.sound());
    bed.fabric().reset_statistics();
    bed.cluster.run_for(60s);
    EXPECT_EQ(bed.fabric().statistics().sets.total(), 0);
  }
}

TEST(VirtualPorts, AnAdapterThatTakesOtherModifiersGetsNoSetAndIsAProblem) {
  Guests bed({.virtualization = true, .virtual_index_is_low = true});
  EXPECT_EQ(bed.virtual_sets(), 0);
  EXPECT_THAT(bed.problems(), ElementsAre(HasSubstr("so ibsmd does not write to it")));
  EXPECT_TRUE(bed.cluster.sound());
}

TEST(VirtualPorts, EachHasItsOwnTenantAndNeverItsHosts) {
  Guests bed;
  bed.house("0x10", "h1,h3");
  EXPECT_THAT(bed.guest("h1").pkeys, ElementsAre(PKey(0x7FFF)));
  EXPECT_FALSE(bed.path_from_guest("h1", bed.fabric().port("h3").guid));
  EXPECT_FALSE(bed.join_as_guest("h1", PKey(0x8010)));

  bed.house("0x20", "0xf1,0xf2");
  EXPECT_THAT(bed.guest("h1").pkeys, ElementsAre(PKey(0x8020), PKey(0x7FFF)));
  EXPECT_THAT(bed.fabric().port("h1").pkeys, ElementsAre(PKey(0x8010), PKey(0x7FFF)));
  EXPECT_EQ(bed.path_from_guest("h1", kSecondGuest).value()[PathRecord::kPKey], PKey(0x8020));
  EXPECT_FALSE(support::find_path(bed.cluster, bed.host("h1"), kSecondGuest));
  const auto passes = [&] {
    return follow_lid(bed.fabric().nodes(), bed.host("h1"), bed.guest("h2").lid,
                      sim::DataHeader{PKey(0x8020), Sl()})
        .arrived();
  };
  EXPECT_TRUE(passes());
  EXPECT_EQ(bed.ask("partitions", {{"partition", "0x20"}}).at_pointer("/partitions/0/full_members"), 2);

  // The next user of the function finds none of the last one's keys.
  bed.fabric().set_virtual_port(bed.host("h1"), 1, Guid(0xF3));
  bed.cluster.settle();
  EXPECT_THAT(bed.guest("h1").pkeys, ElementsAre(PKey(0x7FFF)));
  EXPECT_EQ(bed.guest("h1").state, PortState::kActive);
  EXPECT_FALSE(passes());
}

TEST(VirtualPorts, OneWithAnotherPortsGuidGetsNeitherItsKeysNorALink) {
  Guests bed;
  bed.house("0x10", "h4,0xf1");
  bed.fabric().set_virtual_port(bed.host("h3"), 1, bed.fabric().port("h4").guid);
  bed.fabric().set_virtual_port(bed.host("h3"), 2, kFirstGuest);
  bed.cluster.settle();
  for (const std::uint16_t index : {std::uint16_t{1}, std::uint16_t{2}}) {
    EXPECT_EQ(bed.guest("h3", index).state, PortState::kInit);
    EXPECT_THAT(bed.guest("h3", index).pkeys, ElementsAre(PKey(0x7FFF)));
  }
  EXPECT_THAT(bed.guest("h1").pkeys, Contains(PKey(0x8010)));
  EXPECT_THAT(bed.problems(), Contains(HasSubstr("of another port")));
}

TEST(VirtualPorts, TheirJoinsAndLidsOutlastAFailoverAndEndWithThem) {
  Guests bed;
  support::Manager& standby = bed.cluster.start(Guests::configuration(), "h7");
  bed.house("0x20", "0xf1,0xf2");
  const Lid mlid = bed.join_as_guest("h1", PKey(0x8020)).value()[McMemberRecord::kMlid];
  ASSERT_TRUE(bed.join_as_guest("h2", PKey(0x8020)));
  const Lid lid = bed.guest("h2").lid;
  const auto reaches_h2 = [&] {
    return bed.cluster.judge().multicast(bed.host("h1"), mlid).copies.contains(bed.host("h2"));
  };
  bed.cluster.settle();
  EXPECT_TRUE(reaches_h2());
  std::exchange(bed.master, &standby)->kill();
  bed.cluster.run_for(15s);
  EXPECT_TRUE(reaches_h2());
  EXPECT_EQ(bed.guest("h2").lid, lid);
  EXPECT_TRUE(bed.path_from_guest("h1", kSecondGuest));
  bed.fabric().set_virtual_port(bed.host("h2"), 1, Guid());
  bed.cluster.settle();
  EXPECT_FALSE(reaches_h2());
  EXPECT_FALSE(bed.path_from_guest("h1", kSecondGuest));
}

TEST(VirtualPorts, OneSilentAdapterDoesNotHideThoseOfItsKind) {
  Guests bed({.virtualization = true, .announces_virtualization = false});
  bed.master->kill();
  bed.fabric().faults().on_smp = [id = bed.fabric().id("h1")](const sim::Journey& journey, wire::Mad& mad) {
    return journey.to.node == id && mad[wire::Mad::kAttribute] == wire::GeneralInfo::kAttribute
               ? sim::Fate::kDrop
               : sim::Fate::kDeliver;
  };
  bed.master = &bed.cluster.bring_up(Guests::configuration());
  EXPECT_EQ(bed.ask("status").at_pointer("/virtual_ports/count"), 2);
}

TEST(VirtualPorts, OneCorruptReadingOfTheirPKeysDoesNotMakeAnOpenFabricPartitioned) {
  Guests bed;
  support::Manager& standby = bed.cluster.start(Guests::configuration(), "h7");
  bed.cluster.run_for(5s);
  bool has_garbled = false;
  bed.fabric().faults().on_smp = [&](const sim::Journey& journey, wire::Mad& mad) {
    if (journey.from.node == bed.fabric().id("h1") &&
        mad[wire::Mad::kAttribute] == wire::VPortPKeyBlock::kAttribute &&
        mad[wire::Mad::kModifier] == wire::virtual_port_modifier(1) && !std::exchange(has_garbled, true)) {
      wire::VPortPKeyBlock keys;
      keys.put(0, PKey(0x8020));
      mad.set(wire::Smp::kData, wire::SmpData::from(keys.bytes));
    }
    return sim::Fate::kDeliver;
  };
  std::exchange(bed.master, &standby)->kill();
  bed.cluster.run_for(30s);
  EXPECT_TRUE(has_garbled);
  EXPECT_THAT(bed.problems(), IsEmpty());
  EXPECT_THAT(bed.guest("h1").pkeys, Contains(kDefaultPKey));
  EXPECT_TRUE(bed.path_from_guest("h1", kSecondGuest));
}

TEST(VirtualPorts, OneWhoseTrapIsLostIsFoundByTheNextLightSweep) {
  Guests bed;
  bed.fabric().faults().trap_loss = 1;
  bed.fabric().set_virtual_port(bed.host("h3"), 5, Guid(0xF5));
  bed.cluster.run_for(11s);
  EXPECT_EQ(bed.guest("h3", 5).state, PortState::kActive);
}

}  // namespace
}  // namespace ibsmd::control
