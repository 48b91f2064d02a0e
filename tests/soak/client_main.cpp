// usage: soak_client SEED REQUESTS_PER_SECOND BOUND_SECONDS STEADY_HOST...
// A host that asks for paths, and joins and leaves groups, until a signal comes. It prints "ready" once it
// has read the fabric, and its counts at the end. It fails if a request is not served within the bound. Any
// host but the steady ones may be unplugged, and then has no path.

#include <ctime>
#include <iostream>
#include <set>
#include <thread>

#include <fmt/chrono.h>

#include "osmtest/live.hpp"
#include "osmtest/membership.hpp"
#include "vendor/umad/port.hpp"

namespace ibsmd::osmtest {
namespace {

using namespace std::chrono_literals;
using wire::Status;

// Clients meet in these groups. Each of the others is created once, so that a forgotten group is a leak.
constexpr std::uint64_t kSharedGroups = 16;
constexpr std::size_t kMostMemberships = 12;

struct Plan {
  std::uint64_t seed = 0;
  Duration pace{};
  std::chrono::seconds bound{};
  std::set<std::string> steady_hosts;
};

class Client {
 public:
  Client(const Surroundings& surroundings, Plan plan)
      : plan_(std::move(plan)),
        clock_(surroundings.clock),
        session_(surroundings, {.timeout = 500ms}),
        fabric_(session_),
        random_(plan_.seed) {
    for (const Station& station : fabric_.stations()) {
      if (!station.is_switch()) hosts_.push_back(&station);
    }
    find_master();
  }

  // Returns on a signal.
  void work() {
    try {
      while (true) {
        const TimePoint next = clock_.now() + plan_.pace;
        random_() % 10 == 0 ? join_or_leave() : ask_for_path();
        std::this_thread::sleep_until(next);
      }
    } catch (const Interruption&) {
      return;
    }
  }

  std::string counts() const {
    return fmt::format(R"({{"paths":{},"joins":{},"leaves":{},"refusals":{},"longest_wait":{:.3f}}})", paths_,
                       joins_, leaves_, refusals_, std::chrono::duration<double>(longest_wait_).count());
  }

 private:
  void ask_for_path() {
    using Path = wire::PathRecord;
    const Station& peer = *hosts_[random_() % hosts_.size()];
    const Path like =
        Path().set(Path::kSourceGid, fabric_.self().gid()).set(Path::kDestinationGid, peer.gid());
    const bool is_steady = plan_.steady_hosts.contains(peer.description.printable());
    get_served(sa_request(wire::Method::kGet, like, wire::mask_of(Path::kSourceGid, Path::kDestinationGid)),
               is_steady ? Status::kOk : Status::kNoRecords, "a path to " + peer.name());
    ++paths_;
  }

  void join_or_leave() {
    if (memberships_.size() == kMostMemberships) {
      // A takeover, or the repetition of a leave, may find the membership gone.
      get_served(leave_request(memberships_.front()), Status::kRequestInvalid, "a leave");
      memberships_.pop_front();
      ++leaves_;
      return;
    }
    const std::uint64_t number = random_() % 2 == 0 ? random_() % kSharedGroups : random_();
    memberships_.push_back(membership_of(fabric_.self(), private_group(number, kDefaultPKey)));
    get_served(sa_request(wire::Method::kSet, memberships_.back(), kCreationMask), Status::kOk, "a join");
    ++joins_;
  }

  // Repeats the request until it succeeds, or is refused in the way that is `tolerated`.
  void get_served(const wire::Mad& request, Status tolerated, std::string_view what) {
    const TimePoint began = clock_.now();
    while (true) {
      const std::optional<vendor::Message> reply = session_.ask(sa_, request);
      longest_wait_ = std::max(longest_wait_, clock_.now() - began);
      require(longest_wait_ <= plan_.bound, "{} was not served in {} s", what, plan_.bound.count());
      if (reply) {
        const Status status = reply->mad[wire::Mad::kStatus];
        if (status == Status::kOk || status == tolerated) return;
        ++refusals_;
        note(fmt::format("{} is refused with {:#06x}", what, static_cast<unsigned>(status)));
        std::this_thread::sleep_for(250ms);
      } else {
        note(fmt::format("{} goes unanswered", what));
      }
      find_master();
    }
  }

  void note(std::string_view text) const {
    std::cerr << fmt::format("{:%F %T} at LID {}, {}\n", fmt::localtime(std::time(nullptr)), sa_.lid, text);
  }

  void find_master() {
    session_.eventually([&] { sa_.lid = session_.read<wire::PortInfo>({})[wire::PortInfo::kMasterSmLid]; });
  }

  Plan plan_;
  const vendor::Clock& clock_;
  Session session_;
  Fabric fabric_;
  std::mt19937_64 random_;
  std::vector<const Station*> hosts_;
  vendor::Address sa_{.qp = wire::kGeneralQp};
  std::deque<Membership> memberships_;
  std::uint64_t paths_ = 0;
  std::uint64_t joins_ = 0;
  std::uint64_t leaves_ = 0;
  std::uint64_t refusals_ = 0;
  Duration longest_wait_{};
};

void run(const std::vector<std::string>& arguments) {
  require(arguments.size() >= 3, "usage: soak_client SEED REQUESTS_PER_SECOND BOUND_SECONDS STEADY_HOST...");
  const Plan plan{.seed = std::stoull(arguments[0]),
                  .pace = Duration(1s) / std::max(std::stoi(arguments[1]), 1),
                  .bound = std::chrono::seconds(std::stoi(arguments[2])),
                  .steady_hosts = {arguments.begin() + 3, arguments.end()}};
  const vendor::SteadyClock clock;
  vendor::Reactor reactor(clock);
  const std::unique_ptr<vendor::Port> port = umad::open_port(reactor, {}, vendor::PortRole::kClient);
  Client client(live_surroundings(reactor, clock, *port), plan);
  std::cout << "ready\n" << std::flush;
  client.work();
  std::cout << client.counts() << '\n';
}

}  // namespace
}  // namespace ibsmd::osmtest

int main(int argc, char** argv) {
  try {
    ibsmd::osmtest::run({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "soak_client: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
