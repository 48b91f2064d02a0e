#include <gmock/gmock.h>

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/state/state_loader.hpp"
#include "tests/simulation/cluster.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using testing::HasSubstr;

struct Continuity : testing::Test {
  std::vector<Key> stored_keys() {
    daemon::Archive archive(cluster.clock());
    Log log("test");
    daemon::load_state(cluster.disk("h0"), cluster.clock(), archive, log);
    return daemon::decode_keys(archive.get({daemon::ChunkKind::kMKeys}));
  }

  Cluster cluster{sim::star(3)};
};

TEST_F(Continuity, AKeyIsStoredBeforeItIsUsedEvenIfTheReloadIsRepeated) {
  Manager& manager = cluster.bring_up();
  config::Config keyed;
  keyed.keys.m_key = Key(0xB);
  manager.reload(keyed);
  manager.reload(keyed);
  ASSERT_TRUE(cluster.run_until([&] { return manager.daemon().config() == keyed; }));
  EXPECT_EQ(stored_keys(), std::vector{Key(0xB)});
}

TEST_F(Continuity, APairDiffersOnlyInWhatShapesTheFabric) {
  config::Config master;
  master.election.priority = 5;
  master.partitions.default_file_is_missing = true;
  cluster.bring_up(master);
  config::Config other;
  other.keys.m_key_lease = std::chrono::seconds(5);
  Manager& alike = cluster.start({}, "h1");
  Manager& unlike = cluster.start(other, "h2");
  cluster.settle();
  EXPECT_TRUE(alike.daemon().settings().differences().empty());
  EXPECT_THAT(unlike.daemon().settings().differences(),
              testing::ElementsAre(testing::Key("keys.m_key_lease")));
}

}  // namespace
}  // namespace ibsmd::support
