#include "operator.hpp"

namespace ibsmd::control {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Without its first line.
std::string slurm_file(Operator& op, Arguments arguments = {}) {
  const std::string file(op.ask("export slurm", std::move(arguments)).at("text").as_string());
  return file.substr(file.find('\n') + 1);
}

TEST(ExportSlurm, AServerOnManyLeavesIsOneNodeEvenWhileItIsDown) {
  Operator op(rail_fabric(8, 4));
  const std::string tree =
      "SwitchName=leaf0 Nodes=gpu[0-3]\nSwitchName=leaf8 Nodes=gpu[4-7]\nSwitchName=spine0 "
      "Switches=leaf[0,8]\n";
  EXPECT_EQ(slurm_file(op), tree);
  op.ask("simulate pull", {{"target", "gpu5"}});
  op.fabric().swap_cables(op.at("leaf3", 2), op.at("leaf9", 3));
  op.cluster.settle();
  EXPECT_EQ(slurm_file(op), tree);
  EXPECT_EQ(slurm_file(op, {{"block", ""}, {"hosts", "gpu[1-7]"}}),
            "BlockName=leaf0 Nodes=gpu[1-3]\nBlockName=leaf8 Nodes=gpu[4-7]\nBlockSizes=3\n");
  EXPECT_THAT(slurm_file(op, {{"yaml", ""}}),
              HasSubstr("      - switch: \"spine0\"\n        children: \"leaf[0,8]\"\n"));
  EXPECT_THAT(op.refusal("export slurm", {{"hosts", "gpu[7-8]"}}), HasSubstr("never had gpu8"));
}

TEST(ExportSlurm, PodsStandBetweenLeavesAndCoresAndATorusHasOneRoot) {
  Operator tree(sim::fat_tree3(4));
  EXPECT_THAT(slurm_file(tree),
              AllOf(HasSubstr("SwitchName=spine3-0 Switches=leaf3-[0-1]\n"),
                    testing::EndsWith("SwitchName=core0-0 Switches=spine0-0,spine1-0,spine2-0,spine3-0\n")));
  Operator ring(sim::torus(5, 1, 1, 1));
  EXPECT_THAT(slurm_file(ring),
              HasSubstr("SwitchName=fabric Switches=sw0-0-0,sw1-0-0,sw2-0-0,sw3-0-0,sw4-0-0\n"));
}

TEST(ExportSlurm, NoNameIsMoreThanAName) {
  sim::Topology topology = sim::star(6);
  topology.node(topology.id("leaf0")).description = "x Nodes=evil\\";
  topology.node(topology.id("h1")).description = "evil[1-9] mlx5_0";
  topology.node(topology.id("h2")).description = "evil\nInclude /etc/shadow";
  topology.node(topology.id("h3")).description = "MT4129 ConnectX7 Mellanox Technologies";
  topology.node(topology.id("h4")).device_id = wire::kAggregationNodeDevice;
  Operator op(std::move(topology));
  EXPECT_THAT(slurm_file(op), AllOf(Not(HasSubstr("evil")),
                                    testing::ContainsRegex("\nSwitchName=switch-[0-9a-f]+ Nodes=h.0,5.\n$")));
  EXPECT_EQ(op.ask("export slurm").at("left_out").as_array().size(), 3U);
}

TEST(Bundle, HasTheRoutesAndNoKey) {
  config::Config config;
  config.keys = {.sm_key = Key(0xabcdef01), .sa_key = Key(0xabcdef02), .m_key = Key(0xabcdef03)};
  Operator op(sim::fat_tree2(4), config);
  config.keys.m_key = Key(0xabcdef04);
  op.cluster.start(config, "h7");
  op.cluster.run_for(15s);
  std::map<std::string, std::string> files;
  const auto bundle = op.ask("bundle");
  for (const auto& file : bundle.at("files").as_array()) {
    const std::string contents(file.at("text").as_string());
    files[std::string(file.at("name").as_string())] = contents;
    EXPECT_THAT(contents, Not(testing::ContainsRegex("abcdef0|ABCDEF0|288240000"))) << file.at("name");
  }
  EXPECT_EQ(files.size(), 12U);
  const sim::Node& leaf = op.fabric().node("leaf1");
  EXPECT_THAT(files["routes.txt"],
              HasSubstr(fmt::format("{} ff{:02x}{:02x}", leaf.guid, leaf.route(Lid(1)), leaf.route(Lid(2)))));
  EXPECT_THAT(files["fabric.topo"], HasSubstr("\"leaf1\""));
}

}  // namespace
}  // namespace ibsmd::control
