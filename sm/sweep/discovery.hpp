#pragma once

#include <bitset>

#include "sm/sweep/cabling.hpp"
#include "sm/sweep/dirty_set.hpp"
#include "sm/sweep/key_finder.hpp"

namespace ibsmd::sm {

// One pass that brings the subnet up to date, reading only what is suspect and what that leads to.
// From an empty subnet, that is everything.
//
// It works outwards in waves, and asks each switch on the way to a suspect whether a link has changed.
// So it learns of a broken directed route before it uses one, and does not wait for timeouts.
class Discovery {
 public:
  // The master relies on the switches' record of changes, so another SM clears it only while no port that it
  // has met names a master. That spares a cold start a second reading of every port.
  Discovery(Context& context, DirtySet& dirty, bool is_master)
      : context_(context), subnet_(context.subnet), dirty_(dirty), is_master_(is_master), cabling_(context) {}

  vendor::Task<> run();

  CableChanges changes() const { return cabling_.changes(); }
  bool found_moved_trunk() const { return cabling_.has_moved_trunk(); }
  // Whether any port differs from what was known of it, or has been given another try.
  bool found_news() const { return found_news_ || cabling_.has_changed(); }

 private:
  struct Visit {
    NodeIndex node;
    bool poll = false;       // read SwitchInfo, and every port if it shows a change
    std::bitset<256> ports;  // read these, and what is beyond them, in any case
  };

  vendor::Task<> meet_local_node();
  void take_dirty_set();
  void retry(const std::vector<Place>& places);
  void suspect(Place place);
  void suspect(PortIndex port);
  Visit& visit_to(NodeIndex node);
  void plan_visits_on_the_way();
  std::vector<Visit> take_nearest_visits();

  vendor::Task<> pay(const Visit& visit);
  enum class Poll : std::uint8_t { kFailed, kUnchanged, kChanged };
  vendor::Task<Poll> poll_switch(NodeIndex node, bool is_port_zero_suspect);
  // Both are false if the switch has failed.
  vendor::Task<bool> clear_change(NodeIndex node);
  vendor::Task<bool> read_port_zero(NodeIndex node);
  void doubt_idle_nodes(NodeIndex node);
  void note_restart(NodeIndex node);
  vendor::Task<> read_port(PortIndex port, bool must_look_beyond);
  vendor::Task<> look_beyond(PortIndex port);
  vendor::Task<vendor::SmpVerdict> read_endport(PortIndex port);
  bool keeps_coming_back(PortIndex port);
  void record(PortIndex port, const wire::PortInfo& info);

  std::string complaint(const vendor::SmpVerdict& verdict) const;
  bool is_blocked(Place place) const { return context_.problems.blocks(Problems::Stage::kDiscovery, place); }
  std::size_t lids_in_use();
  void give_up_on(NodeIndex node, const std::string& complaint);
  void give_up_on(PortIndex port, const std::string& text);

  Context& context_;
  Subnet& subnet_;
  DirtySet& dirty_;
  bool is_master_;
  Cabling cabling_;
  KeyFinder keys_{context_};
  std::map<NodeIndex, Visit> visits_;
  std::set<NodeIndex> polled_;
  std::size_t wave_ = 0;
  std::map<Place, unsigned> late_looks_;
  std::optional<std::size_t> lids_in_use_;
  bool found_news_ = false;
  bool has_met_master_ = false;
};

}  // namespace ibsmd::sm
