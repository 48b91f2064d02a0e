#include "asking.hpp"
#include "tests/simulation/tenancy.hpp"

namespace ibsmd::control {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using wire::Mad;
using wire::Method;

// Notes the method of all that leaves.
class WatchedPort final : public vendor::Port {
 public:
  WatchedPort(std::unique_ptr<vendor::Port> port, std::set<Method>& methods)
      : port_(std::move(port)), methods_(methods) {}

  const vendor::PortIdentity& identity() const override { return port_->identity(); }
  void claim_is_sm() override { ADD_FAILURE() << "IsSM is claimed"; }
  vendor::SendResult send(const vendor::Address& to, std::span<const std::uint8_t> bytes,
                          vendor::Patience patience) override {
    methods_.insert(Mad::from(bytes)[Mad::kMethod]);
    return port_->send(to, bytes, patience);
  }
  vendor::ReceiveResult receive(vendor::Message& into) override { return port_->receive(into); }
  void when_readable(std::function<void()> handler) override { port_->when_readable(std::move(handler)); }

 private:
  std::unique_ptr<vendor::Port> port_;
  std::set<Method>& methods_;
};

struct Observing : support::Tenancy {
  Observing() { cluster.settle(); }
  ~Observing() override {
    EXPECT_THAT(methods, testing::IsSubsetOf({Method::kGet, Method::kGetTable}));
    EXPECT_FALSE(own_disk->file);
  }

  std::string shown(std::string_view command, std::string_view parameters = R"("":"")") {
    return serialize(result_of(cluster, observer, command, parameters));
  }

  support::Manager& master = start(with_tenants(0), "h0");
  std::set<Method> methods;
  std::shared_ptr<support::MemoryStorage> own_disk = std::make_shared<support::MemoryStorage>();
  // Its priority and its partitions would both win, if it stood.
  support::Manager observer{cluster,
                            host("h7"),
                            with_tenants(15, "h*"),
                            support::Mode::kObserve,
                            own_disk,
                            [this](std::unique_ptr<vendor::Port> port) {
                              return std::make_unique<WatchedPort>(std::move(port), methods);
                            }};
};

TEST_F(Observing, ShowsWhatTheMasterShows) {
  EXPECT_THAT(shown("status"), HasSubstr(R"("role":"observer","health":"ok")"));
  EXPECT_THAT(shown("status"), HasSubstr(R"("whole":true,"deadlock_free":true)"));
  EXPECT_EQ(result_of(cluster, observer, "nodes"), result_of(cluster, master, "nodes"));
  EXPECT_EQ(result_of(cluster, observer, "links"), result_of(cluster, master, "links"));
  const std::string_view ends = R"("from":"h1","to":"h3")";
  EXPECT_EQ(result_of(cluster, observer, "route", ends), result_of(cluster, master, "route", ends));
  EXPECT_THAT(shown("partitions"), HasSubstr(R"("pkey":"0x0010","name":"","full_members":3)"));
  for (const char* const command : {"map", "topology"}) EXPECT_THAT(shown(command), HasSubstr("spine1"));
  EXPECT_THAT(shown("plan"), HasSubstr(R"("of":"takeover")"));
}

TEST_F(Observing, RefusesEveryCommandThatWouldChangeTheFabric) {
  for (const char* const command : {"drain", "undrain", "sweep", "reroute", "handover", "priority"}) {
    EXPECT_THAT(serialize(reply_of(cluster, observer, command, R"("target":"spine0")")),
                HasSubstr("only observes"));
  }
}

TEST_F(Observing, GoesOnWithoutAMasterAndMendsNothing) {
  master.kill();
  fabric.reset_statistics();
  fabric.unlink(fabric.at("leaf1", 3));
  fabric.reboot(fabric.id("h4"));
  const sim::PortRef worn = fabric.at("leaf3", 3);
  fabric.add_to_counter(worn, sim::Counter::kSymbolErrors, 65'000);
  cluster.run_for(5min);
  EXPECT_THAT(problems_of(observer), HasSubstr("no SM is master"));
  EXPECT_THAT(shown("status"), testing::AllOf(HasSubstr(R"("links":15)"), HasSubstr(R"("whole":false)")));
  EXPECT_EQ(observer.stop(), 0);
  EXPECT_EQ(fabric.statistics().sets.total(), 0);
  EXPECT_EQ(fabric.port(worn).counter(sim::Counter::kSymbolErrors), 65'000);
  EXPECT_TRUE(fabric.node("leaf1").switch_info[wire::SwitchInfo::kPortStateChange]);
}

TEST_F(Observing, NeverEvenTriesToWrite) {
  fabric.reboot(fabric.id("leaf2"));
  shown("plan");
  cluster.run_for(5min);
  EXPECT_EQ(observer.daemon().dispatcher().counters().writes_forbidden, 0);
}

TEST(ReadOnlyDispatcher, LetsNothingButGetsLeaveAndClaimsNoIsSm) {
  support::World world(sim::star(2));
  vendor::Reactor reactor(world.clock());
  vendor::MadPool pool(4);
  std::set<Method> methods;
  auto port = world.fabric().open_port(reactor, world.fabric().endport("h0"), vendor::PortRole::kManager);
  vendor::Dispatcher dispatcher(reactor, pool, std::make_unique<WatchedPort>(std::move(port), methods),
                                nullptr, vendor::Access::kReadOnly);
  dispatcher.start(vendor::PortRole::kManager);
  for (unsigned method = 0; method < 256; ++method) {
    const Mad mad = Mad::request(wire::MadClass::kSubnetAdministration, static_cast<Method>(method),
                                 wire::PathRecord::kAttribute);
    dispatcher.send({.lid = Lid(1)}, mad.bytes);
  }
  EXPECT_EQ(methods, (std::set{Method::kGet, Method::kGetTable}));
  EXPECT_EQ(dispatcher.counters().writes_forbidden, 254);
}

}  // namespace
}  // namespace ibsmd::control
