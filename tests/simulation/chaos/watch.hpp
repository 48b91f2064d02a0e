#pragma once

#include <deque>

#include "tests/simulation/chaos/site.hpp"

namespace ibsmd::chaos {

// Checks what must hold at every moment, and throws a Violation out of the World's step if it does not.
// It also carries out the crashes that fall due in the middle of an event.
class Watch {
 public:
  explicit Watch(Site& site);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

 private:
  struct TableWrite {
    sim::Journey journey;
    std::uint32_t block = 0;
    wire::LftBlock entries;
  };
  using Entry = std::tuple<sim::NodeId, Lid, PortNumber>;

  void after_event();
  void check_bounds(const daemon::Daemon& daemon) const;
  void check_plans(const Seat& seat);
  void note_view(const sm::View* before, const sm::View& view);
  void check_table_write(const TableWrite& write);
  void note_writer(const sim::Journey& journey, const wire::Mad& set);
  void check_credit_loops(sim::PortRef writer);
  void check_tenants() const;
  void check_pairs(const Tenant& tenant) const;
  void excuse_blind_master(const Seat& seat);
  void check_guard(sim::PortRef host, const Tenant& tenant) const;

  Site& site_;
  bool has_seen_set_ = false;
  // A master has had neither a file, a state nor a port to tell it of the partitions.
  bool has_had_blind_master_ = false;
  std::optional<TableWrite> table_write_;
  std::optional<sim::PortRef> writer_;  // of a Set that may have closed a credit loop
  bool may_have_loop_ = false;          // two masters have written, and the fabric has not been sound since
  // By the SM's node, the newest first. A Set may arrive after its sender has planned anew.
  std::map<sim::NodeId, std::deque<std::shared_ptr<const routing::Routes>>> plans_;
  std::map<sim::NodeId, std::shared_ptr<const sm::View>> views_;
  std::map<Guid, std::set<PKey>> published_keys_;  // by host
  // By switch GUID: the last that any master has published for it.
  std::map<Guid, std::shared_ptr<const routing::Routes>> published_;
  // An update in several steps writes some of these back.
  std::set<Entry> entries_ever_held_;
};

}  // namespace ibsmd::chaos
