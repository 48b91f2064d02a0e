#pragma once

#include <deque>
#include <variant>

#include "tests/simulation/cluster.hpp"

namespace ibsmd::chaos {

class Site;
struct Seat;

// The changes that an SM has acknowledged, and the disks that must have them by now. A change is excused only
// if every such disk has been lost, or if no SM lived long enough to store it.
class Promises {
 public:
  using Policy = std::optional<std::vector<config::Partition>>;
  struct Service {
    sim::PortRef host;
    std::uint64_t id = 0;

    friend bool operator==(const Service&, const Service&) = default;
  };
  // The tenant that a command has put a port into. Two of one port are about the same thing.
  struct Placement {
    Guid port;
    daemon::Membership membership;

    friend bool operator==(const Placement& one, const Placement& other) { return one.port == other.port; }
  };
  using Subject = std::variant<sm::Place, Service, Policy, Placement>;

  explicit Promises(Site& site) : site_(site) {}

  // The SM there has just agreed that this exists, or no longer does.
  void acknowledge(const Seat& seat, Subject subject, bool exists = true);
  // It may have been removed, though nobody heard so.
  void doubt(const Subject& subject);
  // The SM there is about to read its file, at a start or a reload.
  void note_reading(const Seat& seat, bool is_reload);
  void lose_disk(const Seat& seat);
  void after_event();

  bool has_mentioned(const Subject& subject) const;
  std::vector<Service> services() const;

  // Throws a Violation.
  void check(const Seat& master) const;

 private:
  // A process that has the change, and stores it within a second if it is left in peace.
  struct Copy {
    const support::Manager* process = nullptr;
    TimePoint since;
  };
  struct Promise {
    Subject subject;
    bool exists = true;
    const Seat* maker = nullptr;  // null for a change that may have been made
    const support::Manager* process = nullptr;
    TimePoint made_at;
    std::map<const Seat*, TimePoint> first_fetch;
    std::map<const Seat*, Copy> copies;
    std::set<const Seat*> disks;
  };

  void follow(Promise& promise, const Seat& seat);
  void check_policy(const Seat& master) const;

  Site& site_;
  std::deque<Promise> promises_;
  std::map<const Seat*, Policy> last_read_;
  std::map<const Seat*, const Promise*> last_edit_;
};

}  // namespace ibsmd::chaos
