// The dumps, as ibutils' ibdmchk judges them.

#include "daemon/ctl/opensm_dumps.hpp"

#include "config/file.hpp"
#include "operator.hpp"
#include "tests/simulation/requests.hpp"

namespace ibsmd::control {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// What ibdmchk says. Its exit code says nothing.
std::string verdict_of_ibdmchk(Operator& op) {
  const auto folder = std::filesystem::temp_directory_path() / fmt::format("ibsmd-dumps-{}", getpid());
  op.cluster.settle();
  ctl::write_opensm_dumps(op.ask("export opensm-dumps"), folder);
  const std::string command = fmt::format(
      "cd '{}' && ibdmchk -a -M -s opensm-subnet.lst -f opensm.fdbs -m opensm.mcfdbs >verdict 2>&1",
      folder.string());
  // NOLINTNEXTLINE(bugprone-command-processor): the test writes the whole command.
  std::ignore = std::system(command.c_str());
  const std::string verdict = config::read_bytes(folder / "verdict");
  std::filesystem::remove_all(folder);
  return verdict;
}

struct OpenSmDumps : testing::Test {
  static sim::Topology tree_with_odd_name() {
    sim::Topology topology = sim::fat_tree3(4);
    topology.node(topology.id("h5")).description = "h5} LID:0001 PN:01 } {";
    return topology;
  }

  OpenSmDumps() {
    for (std::uint16_t host = 0; host < 16; ++host) {
      for (const std::uint16_t group : {std::uint16_t{3}, static_cast<std::uint16_t>(host % 3)})
        EXPECT_TRUE(support::join(op.cluster, op.fabric().endport(fmt::format("h{}", host)),
                                  support::test_mgid(group)));
    }
  }

  Operator op{tree_with_odd_name()};
};

auto finds_all_sound() {
  return AllOf(HasSubstr("Scanned:240 CA to CA paths"), HasSubstr("and:16 HCAs"), HasSubstr("MFT added"),
               HasSubstr("no credit loops found"), Not(HasSubstr("-E-")));
}

TEST_F(OpenSmDumps, OfAFatTreeWithGroupsHaveNoCreditLoop) {
  EXPECT_THAT(verdict_of_ibdmchk(op), finds_all_sound());
}

TEST_F(OpenSmDumps, OfADamagedOneHaveNone) {
  op.fabric().unlink(op.fabric().id("core0-0"));
  op.fabric().unlink(op.at("leaf1-0", 3));
  op.fabric().unlink(op.at("leaf2-1", 4));
  op.fabric().unlink(op.at("spine3-1", 3));
  EXPECT_THAT(verdict_of_ibdmchk(op), finds_all_sound());
}

TEST(OpenSmDumpsOfARing, ShowIbdmchkTheCreditLoopThatIsThere) {
  Operator op(sim::torus(5, 1, 1, 1), {.routing = {.engines = {"minhop"}, .allow_credit_loops = true}});
  EXPECT_THAT(verdict_of_ibdmchk(op), HasSubstr("credit loops in routing"));
}

}  // namespace
}  // namespace ibsmd::control
