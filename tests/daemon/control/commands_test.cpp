#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <gmock/gmock.h>

#include "daemon/control/controller.hpp"
#include "tests/simulation/cluster.hpp"
#include "vendor/topology/generators.hpp"
#include "vendor/topology/topology_file.hpp"

namespace ibsmd::control {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;
using testing::HasSubstr;

class Control : public testing::Test {
 protected:
  // `parameters` is the inside of a JSON object.
  vendor::Task<std::string> begin(support::Manager& manager, const std::string& command,
                                  const std::string& parameters = R"("":"")") {
    Controller& controller = controllers.try_emplace(&manager, manager.daemon(), log).first->second;
    return controller.answer(fmt::format(R"({{"command":"{}",{}}})", command, parameters));
  }
  std::string ask(support::Manager& manager, const std::string& command,
                  const std::string& parameters = R"("":"")") {
    auto reply = begin(manager, command, parameters);
    return cluster.run_until([&] { return !reply.running(); }) ? reply.await_resume() : "no reply";
  }
  json::value result(const std::string& command, const std::string& parameters = R"("":"")") {
    const std::string reply = ask(master, command, parameters);
    EXPECT_THAT(reply, testing::StartsWith(R"({"result")"));
    return json::parse(reply).at("result");
  }
  std::vector<json::value> hops_between_leaves() {
    std::vector<json::value> hops;
    for (int from = 0; from < 32; from += 4) {
      for (int to = 0; to < 32; ++to)
        hops.push_back(result("route", fmt::format(R"("from":"h{}","to":"h{}")", from, to)).at("hops"));
    }
    return hops;
  }
  void expect_exact_prediction(const std::string& target, const std::function<void()>& fault) {
    const std::vector<json::value> before = hops_between_leaves();
    const std::uint64_t sets = cluster.table_sets();
    const json::value prediction = result("what-if", fmt::format(R"("target":"{}")", target));
    EXPECT_EQ(cluster.table_sets(), sets);
    fault();
    cluster.settle();
    const std::vector<json::value> after = hops_between_leaves();
    std::int64_t moved = 0;
    for (std::size_t at = 0; at < after.size(); ++at) moved += after[at] == before[at] ? 0 : 4;
    EXPECT_GT(moved, 0);
    EXPECT_EQ(prediction.at("routes_moved").as_int64(), moved);
    const json::value next = result("what-if", R"("target":"h9")");
    EXPECT_EQ(prediction.at("bandwidth_share_after"), next.at("bandwidth_share_before"));
  }

  support::Cluster cluster{sim::fat_tree2(8)};
  support::Manager& master = cluster.bring_up();
  Log log{"control"};
  std::map<support::Manager*, Controller> controllers;
};

TEST_F(Control, WhatIfPredictsWhatTheFaultThenDoes) {
  sim::Fabric& fabric = cluster.fabric();
  expect_exact_prediction("leaf1[6]", [&] { fabric.unlink(fabric.at("leaf1", 6)); });
  expect_exact_prediction("spine2", [&] { fabric.unlink(fabric.id("spine2")); });
  const json::value prediction = result("what-if", R"("target":"leaf7")");
  EXPECT_EQ(prediction.at("hosts_cut_off").as_array().size(), 4U);
}

TEST_F(Control, ADrainedSpineCarriesNoHostRouteEvenAfterARestart) {
  EXPECT_THAT(ask(master, "drain", R"("target":"spine1")"), HasSubstr(R"("routes":0)"));
  for (const json::value& hops : hops_between_leaves()) {
    for (const json::value& hop : hops.as_array()) EXPECT_NE(hop.at("to").at("name").as_string(), "spine1");
  }
  EXPECT_TRUE(cluster.sound());
  controllers.clear();
  master.kill();
  support::Manager& again = cluster.bring_up();
  EXPECT_THAT(ask(again, "status"), HasSubstr(R"("drained":["spine1"])"));
  EXPECT_THAT(ask(again, "drain", R"("target":"spine1")"), HasSubstr(R"("routes":0)"));
  EXPECT_THAT(ask(again, "undrain", R"("target":"spine1")"), HasSubstr(R"("routes":224)"));
}

TEST_F(Control, ADrainNeverCutsAHostOff) {
  for (const int port : {5, 6, 7}) result("drain", fmt::format(R"("target":"leaf1[{}]")", port));
  for (const std::string target : {"leaf1[8]", "spine3", "leaf2", "h9", "leaf2[1]"})
    EXPECT_THAT(ask(master, "drain", fmt::format(R"("target":"{}")", target)), HasSubstr("would cut off h"));
  result("undrain", R"("target":"spine1[2]")");
  EXPECT_EQ(master.daemon().persistent().drained.size(), 2U);
}

TEST_F(Control, ADrainIsRefusedForHostsThatHangOnADrainedCable) {
  result("drain", R"("target":"leaf1[5]")");
  for (PortNumber port = 6; port <= 8; ++port) cluster.fabric().unlink(cluster.fabric().at("leaf1", port));
  cluster.settle();
  for (const std::string target : {"spine0", "leaf1", "leaf1[1]"})
    EXPECT_THAT(ask(master, "drain", fmt::format(R"("target":"{}")", target)), HasSubstr("would cut off h4"));
  EXPECT_EQ(master.daemon().persistent().drained.size(), 1U);
  EXPECT_TRUE(cluster.sound());
}

TEST_F(Control, ADrainOfAPortThatIsNoMoreCanBeRemoved) {
  const auto storing = master.daemon().set_drained({{cluster.fabric().node("leaf1").guid, 70}});
  EXPECT_THAT(ask(master, "status"), HasSubstr(R"("drained":["leaf1[70]"])"));
  result("undrain", R"("target":"leaf1[70]")");
  EXPECT_THAT(master.daemon().persistent().drained, testing::IsEmpty());
}

TEST_F(Control, ADrainThatMeetsAShutdownChangesNothing) {
  auto reply = begin(master, "drain", R"("target":"spine1")");
  master.daemon().stop();
  ASSERT_TRUE(cluster.run_until([&] { return !reply.running(); }));
  EXPECT_THAT(reply.await_resume(), HasSubstr("ibsmd is stopping"));
  EXPECT_THAT(master.daemon().persistent().drained, testing::IsEmpty());
}

TEST_F(Control, AMonitorDoesNotWaitBehindPredictions) {
  std::array<vendor::Task<std::string>, 6> predictions;
  for (auto& prediction : predictions) prediction = begin(master, "what-if", R"("target":"spine1")");
  result("problems");
  EXPECT_EQ(std::ranges::count_if(predictions, &vendor::Task<std::string>::running), 4);
  cluster.settle();
  for (auto& prediction : predictions) EXPECT_THAT(prediction.await_resume(), HasSubstr("routes_moved"));
}

TEST_F(Control, ANameMatchesAsItIsAndAsItIsShown) {
  cluster.fabric().set_description(cluster.fabric().id("h3"), "gr\xc3\xbcn\xff");
  config::Config config;
  config.partitions.list = {{.name = "\xc3\xbc", .key = PKey(0x10)}};
  master.reload(config);
  cluster.settle();
  for (const std::string name : {"gr\xc3\xbcn\xff", R"(gr\\xc3\\xbcn\\xff)"})
    EXPECT_EQ(result("links", fmt::format(R"("node":"{}")", name)).at("links").as_array().size(), 1U);
  for (const std::string name : {"\xc3\xbc", R"(\\xc3\\xbc)"})
    EXPECT_THAT(ask(master, "partitions", fmt::format(R"("partition":"{}")", name)), HasSubstr("0x0010"));
}

TEST_F(Control, AHandoverToTheLowestRankLastsAndKeepsDrains) {
  cluster.start({}, "h8");
  support::Manager& heir = cluster.start({}, "h31");
  cluster.settle();
  EXPECT_THAT(ask(heir, "nodes"), HasSubstr("needs the master, and this SM is standby; run it on h0"));
  result("drain", R"("target":"spine1")");
  EXPECT_THAT(ask(master, "handover", R"("standby":"h31")"), HasSubstr(R"("master_priority":1)"));
  result("reload");
  EXPECT_THAT(ask(heir, "reload"), HasSubstr(R"("changed":false)"));
  cluster.run_for(30s);
  EXPECT_TRUE(heir.is_in(wire::SmState::kMaster));
  EXPECT_THAT(ask(heir, "status"), HasSubstr(R"("drained":["spine1"])"));
  EXPECT_THAT(ask(master, "priority", R"("priority":"5")"), HasSubstr(R"("role":"master")"));
}

TEST_F(Control, AFlappingCableIsNamedByBothEnds) {
  for (int flap = 0; flap < 10; ++flap) {
    cluster.fabric().unlink(cluster.fabric().at("leaf1", 6));
    cluster.run_for(500ms);
    cluster.fabric().relink(cluster.fabric().at("leaf1", 6));
    cluster.run_for(500ms);
  }
  EXPECT_THAT(ask(master, "problems"), testing::AllOf(HasSubstr("leaf1[6]"), HasSubstr("spine1[2]")));
  EXPECT_THAT(ask(master, "links", R"("problems":"")"),
              HasSubstr(R"("state":"held_down","routes":0,"problems":["flapping"])"));
}

TEST_F(Control, OneCableIsOneEvent) {
  const std::string after = fmt::format(R"("after":"{}")", result("events").at("last_id").as_int64());
  cluster.fabric().unlink(cluster.fabric().at("leaf1", 6));
  cluster.settle();
  const json::array events = result("events", after).at("events").as_array();
  std::vector<std::string> kinds;
  for (const json::value& event : events) kinds.emplace_back(event.at("kind").as_string());
  ASSERT_THAT(kinds, testing::ElementsAre("link_down", "routes", "problem"));
  EXPECT_THAT(serialize(events[0]), HasSubstr("leaf1[6]"));
}

TEST_F(Control, ARefusedReloadIsAProblemAndConfiguredNamesAreUsed) {
  master.read_config = []() -> config::Config { throw config::Error("a.yaml", 3, "no \xff"); };
  EXPECT_THAT(ask(master, "reload"), HasSubstr("a.yaml:3: no"));
  EXPECT_EQ(result("status").at("health").as_string(), "degraded");
  config::Config named;
  named.node_names[cluster.fabric().topology().node(cluster.fabric().id("leaf1")).guid] = "rack7";
  master.read_config = [&] { return named; };
  result("reload");
  EXPECT_EQ(result("status").at("health").as_string(), "ok");
  EXPECT_THAT(ask(master, "route", R"("from":"h0","to":"h4")"), HasSubstr("rack7"));
}

TEST_F(Control, HostileDescriptionsStayTextInADump) {
  cluster.fabric().set_description(cluster.fabric().id("h3"), "\x1b[2J\n\"\xff");
  cluster.settle();
  EXPECT_THAT(ask(master, "nodes"), HasSubstr(R"(\\x1b[2J\\x0a\"\\xff)"));
  const json::value dump = result("topology");
  EXPECT_EQ(sim::parse_topology(dump.at("topology").as_string()).nodes().size(), 44U);
}

TEST(Drain, IsRefusedForTheCableOfAnAdapterInsideASwitch) {
  sim::Topology topology = sim::leaf_spine(2, 2, 2);
  topology.node(topology.id("h3")).device_id = 0xCF09;
  support::Cluster cluster(std::move(topology));
  Log log("control");
  Controller controller(cluster.bring_up().daemon(), log);
  auto reply = controller.answer(R"({"command":"drain","target":"leaf1[2]"})");
  ASSERT_TRUE(cluster.run_until([&] { return !reply.running(); }));
  EXPECT_THAT(reply.await_resume(), HasSubstr("cannot be drained"));
}

enum class Upset : std::uint8_t { kStop, kLoseLink };

// False once the whole command fits in `events`.
bool upset_after(std::size_t events, const std::string& request, Upset upset) {
  support::Cluster cluster(sim::leaf_spine(2, 2, 1));
  support::Manager& master = cluster.bring_up();
  Log log("control");
  Controller controller(master.daemon(), log);
  auto reply = controller.answer(request);
  for (std::size_t event = 0; event < events && reply.running(); ++event) cluster.step();
  if (!reply.running()) return false;
  if (upset == Upset::kStop) {
    master.daemon().stop();
    EXPECT_TRUE(cluster.run_until([&] { return !master.is_running(); }, 1s)) << request << events;
  } else {
    cluster.fabric().unlink(cluster.fabric().id("h0"));
    EXPECT_TRUE(cluster.run_until([&] { return !reply.running(); }, 20s)) << request << events;
  }
  return true;
}

TEST(AnUpsetAfterEveryEventOfACommand, HoldsUpNeitherTheReplyNorTheShutdown) {
  for (const std::string command : {"drain", "what-if", "reroute", "reload", "route", "groups", "events"}) {
    const std::string request =
        fmt::format(R"({{"command":"{}","target":"spine1","from":"h0","to":"h1","node":"h1"}})", command);
    for (const Upset upset : {Upset::kStop, Upset::kLoseLink}) {
      std::size_t events = 0;
      while (upset_after(events, request, upset) && !HasFailure()) ++events;
      EXPECT_GT(events, 0) << command;
    }
  }
}

}  // namespace
}  // namespace ibsmd::control
