// Seeded runs of one to three daemons under every kind of fault. A seed replays exactly.
// IBSMD_SEEDS=FIRST-LAST chooses others than the fixed set.

#include <random>

#include <gtest/gtest.h>

#include "tests/simulation/cluster.hpp"
#include "tests/simulation/requests.hpp"
#include "vendor/sim/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;

class Chaos {
 public:
  explicit Chaos(std::uint64_t seed) : random_(seed), cluster_(choose_topology(), seed) {
    config_.subnet.lmc = pick(5) == 0 ? 1 : 0;
    config_.keys.m_key = Key(pick(4) == 0 ? 0xC0DE : 0);
    config_.keys.m_key_protection = config_.keys.m_key == Key() ? 0 : static_cast<std::uint8_t>(pick(3));
    if (pick(4) == 0) config_.routing.engines = {std::array{"updn", "minhop", "dfsssp", "nue"}[pick(4)]};
    for (std::size_t count = 1 + pick(3); seats_.size() < count;) {
      seats_.push_back({fmt::format("h{}", seats_.size() * 3), static_cast<std::uint8_t>(pick(3))});
      start(seats_.back());
    }
  }

  void run() {
    for (std::size_t step = 0, steps = 5 + pick(25); step < steps; ++step) {
      strike();
      // Mostly within the sweep that the last fault began.
      cluster_.run_for(std::array<Duration, 6>{20us, 200us, 2ms, 100ms, 1s, 5s}[pick(6)] * (1 + pick(4)));
    }
    heal();
    cluster_.run_for(90s);
    expect_recovery();
  }

  std::string story() const {
    std::string text = story_;
    for (const Seat& seat : seats_) text += "== " + seat.host + "\n" + seat.manager->log();
    return text;
  }

 private:
  struct Seat {
    std::string host;
    std::uint8_t priority = 0;
    Manager* manager = nullptr;
    bool is_hung = false;
  };

  std::size_t pick(std::size_t count) { return random_() % count; }

  sim::Topology choose_topology() {
    switch (pick(4)) {
      case 0:
        return sim::fat_tree2(4);
      case 1:
        return sim::fat_tree3(4, 2);
      case 2:
        return sim::torus(3, 3, 1, 1);
      default:
        return sim::random_fabric(8 + pick(6), 3, 1, random_());
    }
  }

  void start(Seat& seat) {
    config::Config config = config_;
    config.election.priority = seat.priority;
    seat.manager = &cluster_.start(config, seat.host);
  }

  void wake(Seat& seat) {
    if (std::exchange(seat.is_hung, false)) cluster_.add(seat.manager->daemon().reactor());
  }

  void strike() {
    const auto node = static_cast<sim::NodeId>(pick(fabric_.nodes().size()));
    const sim::PortRef cable = trunks_[pick(trunks_.size())];
    sim::Faults& faults = fabric_.faults();
    const std::vector<std::pair<std::string_view, std::function<void()>>> kinds{
        {"cut a cable", [&] { fabric_.unlink(cable); }},
        {"mend a cable", [&] { fabric_.relink(cable); }},
        {"unplug", [&] { fabric_.unlink(node); }},
        {"plug in", [&] { fabric_.relink(node); }},
        {"reboot", [&] { fabric_.reboot(node); }},
        {"toggle silence", [&] { fabric_.faults(node).silent = !fabric_.faults(node).silent; }},
        {"loss", [&] { faults.request_loss = faults.reply_loss = 0.1 * double(pick(3)); }},
        {"trap loss", [&] { faults.trap_loss = double(pick(2)); }},
        {"stray replies",
         [&] { faults.deliver_stray_replies = true, faults.late_replies = faults.duplicate_replies = 0.03; }},
        {"send errors", [&] { faults.send_errors = faults.lost_sends = 0.03 * double(pick(2)); }},
        {"trap storm", [&] { fabric_.trap_storm(cable, wire::TrapNumber::kLinkChanged, 200); }},
        {"join", [&] { join_group(); }},
        {"SM", [&] { strike_manager(seats_[pick(seats_.size())]); }},
        {"SM", [&] { strike_manager(seats_[pick(seats_.size())]); }},
    };
    const auto& [name, act] = kinds[pick(kinds.size())];
    story_ +=
        fmt::format("{:.4f}: {} ({}; {})\n", std::chrono::duration<double>(cluster_.now() - began_).count(),
                    name, fabric_.node(node).name, fabric_.nodes().name_of(cable));
    act();
  }

  void strike_manager(Seat& seat) {
    const std::size_t kind = pick(4);
    story_ += fmt::format("  {} on {}\n",
                          !seat.manager->is_running() ? "start"
                          : seat.is_hung              ? "wake"
                                                      : std::array{"kill", "stop", "hang", "reload"}[kind],
                          seat.host);
    if (!seat.manager->is_running()) return start(seat);
    if (seat.is_hung) return wake(seat);
    if (kind == 0) return seat.manager->kill();
    if (kind == 3) return void(seat.manager->daemon().reload());
    if (kind == 1) {
      EXPECT_EQ(seat.manager->stop(), 0);
    } else {
      seat.is_hung = true;
      cluster_.remove(seat.manager->daemon().reactor());
    }
  }

  void join_group() {
    const sim::PortRef host = fabric_.endport(fmt::format("h{}", pick(8)));
    const sim::Faults faults = fabric_.faults();
    fabric_.faults().send_errors = 0;
    if (fabric_.port(host).is_active()) join(cluster_, host, test_mgid(0));
    fabric_.faults() = faults;
  }

  void heal() {
    fabric_.faults() = {};
    for (sim::NodeId node = 0; node < fabric_.nodes().size(); ++node) {
      fabric_.faults(node) = {};
      fabric_.relink(node);
    }
    for (Seat& seat : seats_) seat.manager->is_running() ? wake(seat) : start(seat);
  }

  void expect_recovery() {
    const Seat& best = *std::ranges::max_element(seats_, {}, &Seat::priority);
    for (const Seat& seat : seats_) {
      ASSERT_TRUE(seat.manager->is_in(&seat == &best ? wire::SmState::kMaster : wire::SmState::kStandby))
          << seat.host;
    }
    expect_sound_fabric(*best.manager);
    ASSERT_EQ(cluster_.judge().endports().size(), fabric_.nodes().size());
    ASSERT_EQ(best.manager->problems(), "");
    expect_sa_to_agree(*best.manager);

    fabric_.reset_statistics();
    cluster_.run_for(25s);
    EXPECT_EQ(fabric_.statistics().sets.total(), 0) << "after recovery there is only polling";
    for (const Seat& seat : seats_) EXPECT_EQ(seat.manager->stop(), 0);
  }

  void expect_sound_fabric(Manager& master) {
    const Judge judge = cluster_.judge();
    if (master.daemon().manager().view()->routes()->engine != "adopted") {
      EXPECT_EQ(cluster_.sound().failure, "");
      return;
    }
    // Adopted tables may lack routes that start at a switch, other than those to the master.
    EXPECT_EQ(judge.links_ready().failure + judge.lids_sound().failure + judge.one_master().failure, "");
    EXPECT_EQ(judge.no_credit_loop().failure, "");
    for (const sim::PortRef from : judge.endports()) {
      for (const sim::PortRef to : judge.endports()) {
        const bool is_to_master =
            fabric_.port(to).lid() == fabric_.port(from).info[wire::PortInfo::kMasterSmLid];
        if (from == to || (fabric_.node(from.node).is_switch() && !is_to_master)) continue;
        ASSERT_EQ(judge.can_send(from, to).failure, "");
      }
    }
  }

  void expect_sa_to_agree(Manager& master) {
    const sim::PortRef asker = fabric_.endport("h1");
    for (const sim::PortRef port : cluster_.judge().endports()) {
      const auto path = find_path(cluster_, asker, fabric_.port(port).guid);
      ASSERT_TRUE(path) << fabric_.nodes().name_of(port);
      EXPECT_EQ((*path)[wire::PathRecord::kDestinationLid], fabric_.port(port).lid());
    }
    const Lid mlid = join(cluster_, asker, test_mgid(0)).value()[wire::McMemberRecord::kMlid];
    cluster_.run_for(1s);
    std::map<sim::PortRef, std::size_t> members;
    for (const sim::PortRef port : cluster_.judge().endports()) {
      if (port != asker &&
          master.daemon().memory().groups.find(mlid)->members.contains(fabric_.port(port).guid))
        members[port] = 1;
    }
    EXPECT_EQ(cluster_.judge().multicast(asker, mlid).copies, members);
  }

  std::mt19937_64 random_;
  Cluster cluster_;
  sim::Fabric& fabric_ = cluster_.fabric();
  std::vector<sim::PortRef> trunks_ = sim::trunks(fabric_.topology());
  TimePoint began_ = cluster_.now();
  config::Config config_;
  std::vector<Seat> seats_;
  std::string story_;
};

TEST(Chaos, EverySeedEndsWithOneMasterAndAWholeFabric) {
  std::uint64_t first = 1;
  std::uint64_t last = 60;
  if (const char* const chosen = std::getenv("IBSMD_SEEDS")) {
    char dash = 0;
    ASSERT_TRUE(std::istringstream(chosen) >> first >> dash >> last) << "IBSMD_SEEDS must be FIRST-LAST";
  }
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    Chaos chaos(seed);
    chaos.run();
    ASSERT_FALSE(HasFailure()) << chaos.story()
                               << fmt::format("replay with: IBSMD_SEEDS={0}-{0} ./run test -R Chaos", seed);
  }
}

}  // namespace
}  // namespace ibsmd::support
