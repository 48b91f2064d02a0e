#pragma once

#include "sm/health/cable_records.hpp"
#include "sm/health/counter_poller.hpp"
#include "sm/listener.hpp"

namespace ibsmd::sm {

// Finds the cables that flap, err or have trained badly, and keeps routes off the first two kinds.
// It works from the first view of a term as master until stop().
class LinkHealth {
 public:
  // It is the only writer of `held_down`, and calls `on_held_down_changed` after each change.
  LinkHealth(const Services& services, std::set<Place>& held_down,
             std::function<void()> on_held_down_changed);

  void on_view(std::shared_ptr<const View> view);
  void on_cables(const CableChanges& changes);
  void on_trap(const wire::Notice& notice);
  void reconfigure();
  // Those of an earlier master. They count at once, even before the first view.
  void inherit(const std::vector<HoldDown>& hold_downs);
  std::vector<HoldDown> hold_downs() const { return records_.hold_downs(); }
  // Forgets all but the totals: what happens under another master is not seen.
  void stop();

  // Flapping and erroring cables, then narrow and slow ones; at most kMostListed of either pair.
  static constexpr std::size_t kMostListed = 1000;
  std::vector<LinkProblem> problems() const;
  // Listed or not.
  std::size_t count(LinkProblem::Kind kind) const;
  std::size_t count() const;
  std::size_t held_down_count() const { return held_down_.size() / 2; }
  const std::map<Place, FullCounters>& full_counters() const { return poller_.full_counters(); }
  const CounterPoller& poller() const { return poller_; }
  vendor::Task<bool> read_now(Place place) { return poller_.poll_port(place); }

 private:
  struct LinkTraps {
    std::uint64_t count = 0;
    TimePoint first;
  };
  struct Shortfalls {
    std::vector<LinkProblem> listed;
    std::size_t narrow = 0;
    std::size_t slow = 0;
  };
  using CablesByNode = std::map<Guid, std::size_t>;

  void note_losses(const CableChanges& changes);
  bool is_witness(Place end, const CablesByNode& lost) const;
  std::uint64_t flaps_by_traps(const Cable& cable, const CablesByNode& lost) const;
  void note_growth(Place place, const ErrorGrowth& growth);
  std::optional<CableRecords::Ends> ends_of(Place one, Place other) const;
  std::optional<CableRecords::Ends> ends_at(Place place) const;
  void act_on_records();
  void update_held_down();
  vendor::Task<> survey_training();

  Services services_;
  std::set<Place>& held_down_;
  std::function<void()> on_held_down_changed_;
  std::shared_ptr<const View> view_;
  config::Health settings_;
  CableRecords records_;
  std::map<Guid, LinkTraps> link_traps_;  // by switch, since its cables last changed
  Shortfalls shortfalls_;
  CounterPoller poller_;
  vendor::Timer review_;
  vendor::Timer update_;
  vendor::Signal has_new_view_;
  vendor::Task<> surveying_;
};

}  // namespace ibsmd::sm
