#include <random>

#include <gmock/gmock.h>

#include "tests/simulation/cluster.hpp"
#include "vendor/sim/forwarding.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using config::Membership;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using wire::Mad;
using wire::PKeyBlock;
using wire::PortInfo;
using enum config::Membership;

constexpr std::uint16_t kRed = 0x10;
constexpr std::uint16_t kBlue = 0x20;
constexpr std::uint16_t kEverybody = 0x7FFF;

config::Partition tenant(std::uint16_t key, const std::vector<std::pair<std::string, Membership>>& hosts) {
  config::Partition partition{.key = PKey(key)};
  for (const auto& [pattern, membership] : hosts)
    partition.members.push_back({{.descriptions = {pattern}}, membership});
  return partition;
}

config::Config partitioned(std::vector<config::Partition> list) {
  return {.partitions = {.list = std::move(list)}};
}

// The SM is on h0. h0 to h2 are on leaf0, and h3 to h5 on leaf1.
struct Tenants : testing::Test {
  static sim::Topology with_tables_of(std::uint16_t host_keys, std::uint16_t switch_keys) {
    sim::Topology topology = sim::leaf_spine(2, 1, 3);
    for (sim::NodeId id = 0; id < topology.nodes().size(); ++id) {
      topology.node(id).capabilities.pkeys = host_keys;
      topology.node(id).capabilities.enforced_pkeys = switch_keys;
    }
    return topology;
  }
  void use_tables_of(std::uint16_t host_keys, std::uint16_t switch_keys) {
    cluster = std::make_unique<Cluster>(with_tables_of(host_keys, switch_keys));
  }

  sim::Fabric& fabric() { return cluster->fabric(); }
  sim::PortRef host(std::string_view name) { return fabric().endport(name); }
  sim::PortRef guard(std::string_view name) { return fabric().port(name).peer.value(); }
  std::vector<std::uint16_t> keys(sim::PortRef port) {
    std::vector<std::uint16_t> values;
    for (const PKey key : fabric().port(port).pkeys) values.push_back(key.value);
    return values;
  }
  std::vector<std::uint16_t> keys(std::string_view name) { return keys(host(name)); }
  bool talk(std::string_view one, std::string_view other) {
    return static_cast<bool>(cluster->judge().can_talk(host(one), host(other)));
  }
  // Whether the switches carry a packet with this key, whatever the tables of the two hosts say.
  bool carries(std::string_view from, std::string_view to, std::uint16_t key) {
    const sim::DataHeader header{PKey(key), Sl()};
    return sim::follow_lid(fabric().nodes(), host(from), fabric().port(to).lid(), header).arrived();
  }
  void reload(Manager& manager, const config::Config& config) {
    manager.reload(config);
    cluster->run_for(200ms);
  }
  // The node gets no Set of a P_Key table, though it answers them.
  void ignore_key_sets(std::string_view node) {
    fabric().faults().on_smp = [id = fabric().id(node)](const sim::Journey& journey, Mad& mad) {
      if (journey.to.node == id && mad[Mad::kAttribute] == PKeyBlock::kAttribute &&
          mad[Mad::kMethod] == wire::Method::kSet) {
        mad.set(Mad::kMethod, wire::Method::kGet);
      }
      return sim::Fate::kDeliver;
    };
  }

  using Pairs = std::set<std::pair<std::string, std::string>>;
  // Among h1 to h5: the pairs that can talk, and those that could if they ignored their own tables.
  Pairs reachable(bool hostile) {
    Pairs pairs;
    for (const std::string from : {"h1", "h2", "h3", "h4", "h5"}) {
      for (const std::string to : {"h1", "h2", "h3", "h4", "h5"}) {
        const auto passes = [&](std::uint16_t key) {
          return carries(from, to, key) || carries(from, to, key | 0x8000);
        };
        if (from != to && (hostile ? passes(kRed) || passes(kBlue) || passes(kEverybody) : talk(from, to)))
          pairs.emplace(from, to);
      }
    }
    return pairs;
  }

  std::unique_ptr<Cluster> cluster = std::make_unique<Cluster>(with_tables_of(64, 32));
  const config::Config red_and_blue =
      partitioned({tenant(kRed, {{"h[13]", kFull}}), tenant(kBlue, {{"h[24]", kFull}})});
  // h1 leaves red, and h5 joins it.
  const config::Config h5_for_h1 =
      partitioned({tenant(kRed, {{"h[35]", kFull}}), tenant(kBlue, {{"h[24]", kFull}})});
};

TEST_F(Tenants, GetTheKeysOfEveryKindOfSelector) {
  const auto guid = [&](std::string_view name) { return fabric().port(name).guid; };
  config::Config config = partitioned({
      {.key = PKey(1), .members = {{{.adapters = true}, kFull}, {{.guids = {guid("h2")}}, kLimited}}},
      {.key = PKey(2), .members = {{{.switches = true, .self = true}, kFull}}},
      {.key = PKey(3),
       .members = {{{.guid_ranges = {{guid("h3"), guid("h4")}, {guid("h3"), guid("h3")}}}, kBoth}}},
      tenant(4, {{"h1/P1", kLimited}, {"h2/P2", kFull}, {"*5", kFull}}),
  });
  Manager& manager = cluster->bring_up(config);
  EXPECT_THAT(keys("h0"), ElementsAre(0xFFFF, 0x8001, 0x8002));
  EXPECT_THAT(keys("h1"), ElementsAre(0x7FFF, 0x8001, 4));
  EXPECT_THAT(keys("h2"), ElementsAre(0x7FFF, 1));
  EXPECT_THAT(keys("h4"), ElementsAre(0x7FFF, 0x8001, 0x8003));
  EXPECT_THAT(keys("h5"), ElementsAre(0x7FFF, 0x8001, 0x8004));
  EXPECT_THAT(keys("spine0"), ElementsAre(0x7FFF, 0x8002));
  EXPECT_EQ(keys(guard("h4")), keys("h4"));
  EXPECT_EQ(manager.problems(), "");

  config.partitions.allow_both_memberships = true;
  reload(manager, config);
  EXPECT_THAT(keys("h4"), ElementsAre(0x7FFF, 0x8001, 0x8003, 3));
}

TEST_F(Tenants, KeysKeepTheirIndexesUnlessOneIsMarkedForTheFirst) {
  Manager& manager = cluster->bring_up(
      partitioned({tenant(1, {{"h1", kFull}}), tenant(2, {{"h1", kFull}}), tenant(3, {{"h1", kFull}})}));
  config::Config config = partitioned({tenant(4, {{"h1", kFull}}), tenant(2, {{"h1", kLimited}})});
  reload(manager, config);
  EXPECT_THAT(keys("h1"), ElementsAre(0x7FFF, 0, 2, 0, 0x8004));
  config.partitions.list->front().wants_index0 = true;
  reload(manager, config);
  EXPECT_THAT(keys("h1"), ElementsAre(0x8004, 0, 2, 0, 0, 0x7FFF));
  fabric().reboot(fabric().id("h1"));
  cluster->settle();
  EXPECT_THAT(keys("h1"), ElementsAre(0x8004, 0x7FFF, 2));
}

TEST_F(Tenants, AFreshTableIsInOrderOfTheLowByte) {
  cluster->bring_up(
      partitioned({tenant(2, {{"h1", kFull}}), tenant(0x101, {{"h1", kFull}}), tenant(1, {{"h1", kFull}})}));
  EXPECT_THAT(keys("h1"), ElementsAre(0x7FFF, 0x8001, 0x8101, 0x8002));
}

TEST_F(Tenants, FollowAChangedDescription) {
  cluster->bring_up(red_and_blue);
  fabric().set_description(fabric().id("h1"), "h4");
  cluster->settle();
  EXPECT_THAT(keys("h1"), ElementsAre(0x7FFF, 0, 0x8020));
}

TEST_F(Tenants, StayApartAfterEverySetOfABringUpAndOfReboots) {
  const Pairs allowed{{"h1", "h3"}, {"h3", "h1"}, {"h2", "h4"}, {"h4", "h2"}};
  fabric().faults().after_set = [&](const sim::Journey&, const Mad&) {
    ASSERT_THAT(reachable(false), testing::IsSubsetOf(allowed));
    ASSERT_THAT(reachable(true), testing::IsSubsetOf(allowed));
  };
  cluster->bring_up(red_and_blue);
  for (const char* const node : {"h2", "h5", "leaf1"}) {
    fabric().reboot(fabric().id(node));
    cluster->settle();
    EXPECT_EQ(reachable(false), allowed);
  }
}

TEST_F(Tenants, EachMomentOfAReloadIsWithinTheOldPolicyOrTheNew) {
  for (const std::uint16_t switch_keys : {std::uint16_t{32}, std::uint16_t{0}}) {
    use_tables_of(64, switch_keys);
    std::mt19937 random(switch_keys);
    Manager& manager = cluster->bring_up();
    for (int round = 0; round < 20; ++round) {
      std::vector<config::Partition> list;
      for (const std::uint16_t key : {kRed, kBlue, kEverybody}) {
        std::vector<std::pair<std::string, Membership>> hosts;
        for (const char* const name : {"h1", "h2", "h3", "h4", "h5"}) {
          if (random() % 2 == 0) hosts.emplace_back(name, random() % 2 == 0 ? kFull : kLimited);
        }
        list.push_back(tenant(key, hosts));
        list.back().wants_index0 = random() % 4 == 0;
      }
      const auto both_views = [&] { return std::array{reachable(false), reachable(true)}; };
      const auto before = both_views();
      std::vector<std::array<Pairs, 2>> moments;
      fabric().faults().after_set = [&](const sim::Journey&, const Mad&) { moments.push_back(both_views()); };
      reload(manager, partitioned(list));
      const auto after = both_views();
      fabric().faults().after_set = nullptr;
      ASSERT_FALSE(moments.empty());
      for (const auto& moment : moments) {
        for (std::size_t view = 0; view < moment.size(); ++view) {
          ASSERT_TRUE(std::ranges::includes(before[view], moment[view]) ||
                      std::ranges::includes(after[view], moment[view]));
        }
      }
    }
  }
}

TEST_F(Tenants, ASettledFabricGetsNoMoreKeyTraffic) {
  Manager& manager = cluster->bring_up(red_and_blue);
  const std::uint64_t reads_of_bring_up = fabric().statistics().gets[PKeyBlock::kAttribute];
  fabric().reset_statistics();
  reload(manager, red_and_blue);
  // Only the first audit, in the light sweep that follows a reload, may read anything.
  EXPECT_LT(fabric().statistics().gets[PKeyBlock::kAttribute], reads_of_bring_up * 2 / 3);
  cluster->run_for(30s);
  EXPECT_EQ(fabric().statistics().sets[PKeyBlock::kAttribute], 0);
  reload(manager, h5_for_h1);
  EXPECT_EQ(fabric().statistics().sets[PKeyBlock::kAttribute], 4);
}

TEST_F(Tenants, EnforcementIsAsConfiguredAndOnlyAtTheEdge) {
  config::Config config = red_and_blue;
  Manager& manager = cluster->bring_up(config);
  using enum config::Enforcement;
  for (const config::Enforcement enforcement : {kInbound, kOff, kOutbound, config::Enforcement::kBoth}) {
    config.partitions.enforcement = enforcement;
    reload(manager, config);
    const PortInfo& edge = fabric().port(guard("h1")).info;
    EXPECT_EQ(edge[PortInfo::kEnforceInbound], enforcement != kOff && enforcement != kOutbound);
    EXPECT_EQ(edge[PortInfo::kEnforceOutbound], enforcement != kOff && enforcement != kInbound);
    EXPECT_FALSE(fabric().port(fabric().at("spine0", 1)).info[PortInfo::kEnforceInbound]);
    EXPECT_TRUE(talk("h1", "h3"));
  }
}

TEST_F(Tenants, AHostIsNotActivatedWithoutItsKeys) {
  ignore_key_sets("h2");
  Manager& manager = cluster->bring_up(red_and_blue);
  EXPECT_EQ(fabric().port("h2").state(), wire::PortState::kInit);
  EXPECT_THAT(manager.problems(), HasSubstr("h2[1], cabled to leaf0[3], does not keep the P_Keys"));
  EXPECT_TRUE(talk("h1", "h3"));
  fabric().faults().on_smp = nullptr;
  cluster->settle();
  EXPECT_TRUE(talk("h2", "h4"));
}

TEST_F(Tenants, AHostIsNotActivatedWithoutThoseOfItsSwitchPort) {
  Manager& manager = cluster->bring_up(red_and_blue);
  fabric().unlink(host("h5"));
  cluster->settle();
  reload(manager, h5_for_h1);
  ignore_key_sets("leaf1");
  fabric().relink(host("h5"));
  cluster->settle();
  EXPECT_EQ(fabric().port("h5").state(), wire::PortState::kInit);
  EXPECT_THAT(manager.problems(), HasSubstr("leaf1[3], cabled to h5[1], does not keep the P_Keys"));
}

TEST_F(Tenants, TheSwitchStopsAHostThatKeepsAKey) {
  config::Config unenforced = red_and_blue;
  unenforced.partitions.enforcement = config::Enforcement::kOff;
  Manager& manager = cluster->bring_up(unenforced);
  ignore_key_sets("h1");
  fabric().faults().after_set = [&](const sim::Journey&, const Mad&) { ASSERT_FALSE(talk("h1", "h5")); };
  reload(manager, h5_for_h1);
  EXPECT_THAT(keys("h1"), testing::Contains(0x8010));
  EXPECT_FALSE(talk("h1", "h3"));
  EXPECT_TRUE(talk("h3", "h5"));
}

TEST_F(Tenants, TheSwitchStopsAHostThatFallsSilent) {
  Manager& manager = cluster->bring_up(red_and_blue);
  fabric().faults(fabric().id("h1")).silent = true;
  cluster->run_for(100s);
  ASSERT_THAT(manager.problems(), HasSubstr("leaf0[2] does not answer"));
  EXPECT_TRUE(talk("h1", "h3"));
  manager.reload(h5_for_h1);
  cluster->settle();
  EXPECT_TRUE(talk("h3", "h5"));
  EXPECT_FALSE(talk("h1", "h3"));
  EXPECT_FALSE(talk("h1", "h5"));
}

TEST_F(Tenants, WithoutEnforcementNobodyJoinsAHostThatKeepsAKey) {
  use_tables_of(64, 0);
  Manager& manager = cluster->bring_up(red_and_blue);
  ignore_key_sets("h1");
  fabric().faults().after_set = [&](const sim::Journey&, const Mad&) { ASSERT_FALSE(talk("h1", "h5")); };
  manager.reload(h5_for_h1);
  cluster->settle();
  EXPECT_THAT(manager.log(), HasSubstr("partition 0x0010 gets no new members until h1[1] has given up"));
  EXPECT_THAT(manager.log(), HasSubstr("the link of leaf0[2] is taken down"));
  EXPECT_FALSE(fabric().port("h1").is_active());
  EXPECT_FALSE(talk("h1", "h3"));
  EXPECT_TRUE(talk("h3", "h5"));
  fabric().faults().on_smp = nullptr;
  cluster->run_for(10s);
  EXPECT_TRUE(talk("h3", "h5"));
  EXPECT_EQ(manager.problems(), "");
}

TEST_F(Tenants, ASmallTableIsNamedAndOpensNothing) {
  const config::Config config =
      partitioned({tenant(kRed, {{"h[13]", kFull}}), tenant(kBlue, {{"h[14]", kFull}})});
  use_tables_of(2, 32);
  EXPECT_THAT(cluster->bring_up(config).problems(), HasSubstr("h1[1] has room for 2 P_Keys but needs 3"));
  EXPECT_THAT(keys("h1"), ElementsAre(0x7FFF, 0x8010));
  use_tables_of(64, 2);
  EXPECT_THAT(cluster->bring_up(config).problems(),
              HasSubstr("leaf0[2] has room for 2 P_Keys but needs 3, so h1[1]"));
  EXPECT_THAT(keys("h1"), ElementsAre(0x7FFF, 0x8010));
  EXPECT_FALSE(carries("h1", "h0", 0xFFFF));
}

TEST_F(Tenants, KeysThatEverybodyKnowsAreWarnedOf) {
  Manager& manager = cluster->bring_up();
  EXPECT_THAT(manager.log(), Not(HasSubstr("secret")));
  config::Config config = red_and_blue;
  config.keys.sm_key = Key(77);
  reload(manager, config);
  EXPECT_THAT(manager.log(), HasSubstr("has partitions but the default SA_Key, no M_Key, so"));
}

TEST_F(Tenants, MembersOfAChangedGroupAreToldToJoinAgain) {
  config::Config config = red_and_blue;
  config.partitions.list->front().groups.emplace_back();
  Manager& manager = cluster->bring_up(config);
  const auto registrations = [&] {
    return std::pair(fabric().port("h1").reregistrations, fabric().port("h2").reregistrations);
  };
  const auto before = registrations();
  config.partitions.list->front().groups.front().mtu = wire::Mtu::k4096;
  reload(manager, config);
  EXPECT_EQ(registrations(), std::pair(before.first + 1, before.second));
}

}  // namespace
}  // namespace ibsmd::support
