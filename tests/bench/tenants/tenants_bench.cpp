// The time from `tenant move` to its reply, among many tenants, and the nodes that it writes to.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include "daemon/control/controller.hpp"
#include "daemon/ha/state/state_folder.hpp"
#include "vendor/sim/fabric.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd {
namespace {

using namespace std::chrono_literals;

constexpr std::uint16_t kTenants = 1000;
constexpr int kMoves = 21;

// The state is on a real disk. There is no standby, whose next poll a command would wait for.
class Scenario {
 public:
  explicit Scenario(benchmark::State& state)
      : state_(state), fabric_(sim::fat_tree3(static_cast<std::size_t>(state.range(0))), clock_) {}
  ~Scenario() { std::filesystem::remove_all(folder_); }
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;

  void run() {
    const vendor::Task<> story = tell_story();
    daemon_.reactor().run();
  }

 private:
  vendor::Task<> tell_story() {
    while (!daemon_.last_sweep()) co_await vendor::Delay(daemon_.reactor(), 100ms);
    vendor::Task<> housing = daemon_.set_tenants(daemon::encode_tenants(house_every_host()));
    co_await housing;
    while (daemon_.has_unprogrammed_settings()) co_await vendor::Delay(daemon_.reactor(), 100ms);
    co_await vendor::Delay(daemon_.reactor(), 2s);

    std::vector<double> times;
    for (int host = 1; host <= kMoves; ++host) times.push_back(co_await move(host));
    std::ranges::sort(times);
    state_.counters["median_ms"] = times[times.size() / 2];
    state_.counters["longest_ms"] = times.back();
    state_.counters["sets_per_move"] = static_cast<double>(sets_) / kMoves;
    state_.counters["sets_elsewhere"] = static_cast<double>(sets_elsewhere_);
    daemon_.stop();
  }

  daemon::Tenants house_every_host() const {
    daemon::Tenants tenants{.has_closed_fabric = true};
    for (std::uint16_t number = 0; number < kTenants; ++number)
      tenants.by_key[key_of(number)].name = fmt::format("t{}", number);
    for (sim::NodeId id = 0; id < fabric_.nodes().size(); ++id) {
      const std::string& name = fabric_.node(id).name;
      if (name.starts_with('h') && name != "h0")
        tenants.members[fabric_.port(name).guid] = {.name = name,
                                                    .memberships = {{key_of(std::stoi(name.substr(1)))}}};
    }
    return tenants;
  }
  static PKey key_of(int host) { return PKey(static_cast<std::uint16_t>(1 + host % kTenants)); }

  vendor::Task<double> move(int host) {
    const sim::PortRef port = fabric_.endport(fmt::format("h{}", host));
    fabric_.faults().after_set = [this, port](const sim::Journey& journey, const wire::Mad&) {
      ++sets_;
      if (journey.to.node != port.node && journey.to.node != fabric_.port(port).peer->node) ++sets_elsewhere_;
    };
    control::Arguments request;
    request["command"] = "tenant move";
    request["from"] = fmt::format("t{}", host);
    request["to"] = fmt::format("t{}", host + 1);
    request["hosts"] = fmt::format("h{}", host);
    const TimePoint start = clock_.now();
    vendor::Task<control::Reply> running = controller_.carry_out(request);
    const control::Reply reply = co_await running;
    const std::chrono::duration<double, std::milli> time = clock_.now() - start;
    if (fabric_.port(port).pkey(0) != as_full_member(key_of(host + 1)))
      state_.SkipWithError(reply.json.c_str());
    co_await vendor::Delay(daemon_.reactor(), 200ms);
    co_return time.count();
  }

  daemon::Surroundings surroundings() {
    const auto open_port = [this](vendor::Reactor& reactor, const config::PortChoice&) {
      return fabric_.open_port(reactor, fabric_.topology().origin(), vendor::PortRole::kManager);
    };
    const auto open_storage = [this] { return std::make_shared<daemon::StateFolder>(folder_, ""); };
    return {.clock = clock_, .log = log_, .open_port = open_port, .open_storage = open_storage};
  }

  benchmark::State& state_;
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / fmt::format("ibsmd-bench-{}", ::getpid());
  vendor::SteadyClock clock_;
  sim::Fabric fabric_;
  Log log_{"ibsmd"};
  daemon::Daemon daemon_{{.keys = {Key(0x51), Key(0x5A), Key(0x33), 2}}, surroundings()};
  control::Controller controller_{daemon_, log_};
  std::size_t sets_ = 0;
  std::size_t sets_elsewhere_ = 0;
};

void move_a_host(benchmark::State& state) {
  while (state.KeepRunning()) Scenario(state).run();
}

BENCHMARK(move_a_host)->ArgName("fat3")->Arg(36)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace ibsmd
