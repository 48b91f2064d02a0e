#pragma once

#include "sm/persistent_state.hpp"
#include "sm/program/partition_checks.hpp"
#include "sm/program/pkey_tables.hpp"
#include "sm/sweep/dirty_set.hpp"
#include "sm/virtual/virtual_port_programmer.hpp"

namespace ibsmd::sm {

// Brings the P_Key tables of endports, and of the switch ports that guard them, to what the policy wants.
//
// Keys are taken away everywhere before any is granted. So what the fabric allows is always a part of
// what it allowed before, or a part of the new policy, and never a mixture that joins two tenants.
class PKeyProgrammer {
 public:
  PKeyProgrammer(Context& context, Quarantine& quarantine, DirtySet& dirty, PersistentState& persistent,
                 VirtualPortProgrammer& guests)
      : context_(context),
        subnet_(context.subnet),
        quarantine_(quarantine),
        dirty_(dirty),
        persistent_(persistent),
        guests_(guests) {}

  // A port whose table cannot be written is quarantined, and so its link is not activated.
  vendor::Task<> program();
  // Reads the tables of these endports and of their guards, and writes none.
  vendor::Task<> read(std::vector<PortIndex> endports);
  const PKeyTables& tables() const { return tables_; }
  // The endports, virtual ones too, that may not hold just what they should, or whose switch ports may not.
  const std::set<Guid>& unfinished() const { return unfinished_; }
  // The ports whose multicast groups a reload has changed. They learn of that only by joining again.
  std::vector<PortIndex> take_regrouped_ports() { return std::exchange(regrouped_ports_, {}); }

 private:
  // The policy's last word on an endport, or on the host that a switch port faces.
  struct Ruling {
    const Grant* grant = nullptr;
    Guid guid;
    std::uint32_t description_digest = 0;
    bool is_in_place = false;
    bool has_guests = false;
  };

  // The work for one endport. Either of its two ports may be kNoPort.
  struct Change {
    PortIndex endport;
    PortIndex guard;
    const Grant* grant = nullptr;
    const Grant* guard_grant = grant;  // with the keys of the virtual ports
    PKeyTable endport_table;
    PKeyTable guard_table;
    bool fits = true;
  };

  // True if the policy is new.
  bool follow_config();
  void forget_rulings();
  vendor::Task<> find_partitions();
  void add_guest_sightings(std::vector<PKeySighting>& sightings) const;
  vendor::Task<> confirm_tenants_keys(std::vector<PortIndex> endports);
  vendor::Task<> read_with_guard(PortIndex endport);
  std::vector<Change> find_changes();
  std::optional<Change> change_of_endport(PortIndex endport);
  std::optional<Change> change_behind_silence(PortIndex port);
  bool is_in_place(PortIndex port) const { return rulings_[port.value].is_in_place && subnet_[port].pkeys; }
  bool carries_data(const Change& change) const;

  vendor::Task<> take_away(Change& change);
  void lay_out(Change& change);
  vendor::Task<> confine(PortIndex guard);
  bool is_confined(const Change& change) const;
  void note_unguarded(const Change& change);
  vendor::Task<> disconnect_holdouts(const std::vector<Change>& changes, std::set<PKey>& unsafe);
  vendor::Task<vendor::SmpVerdict> set_link_down(PortIndex port);
  vendor::Task<> take_link_down(PortIndex port, std::set<PKey>& unsafe);
  vendor::Task<> disconnect_unseen_switches(std::set<PKey>& unsafe);
  vendor::Task<> disconnect_unseen_switch(PortIndex port, std::set<PKey>& unsafe);
  std::set<PKey> find_unsafe_partitions(const std::vector<Change>& changes);
  vendor::Task<> hand_out(Change& change, const std::set<PKey>& unsafe);

  void report_small_table(PortIndex port, const Change& change, PKey first_left_out);

  Context& context_;
  Subnet& subnet_;
  Quarantine& quarantine_;
  DirtySet& dirty_;
  PersistentState& persistent_;
  VirtualPortProgrammer& guests_;
  PKeyTables tables_{context_, quarantine_};
  PartitionPolicy policy_{context_.config.partitions, &persistent_.found_pkeys};
  PKeyFinder finder_;
  std::uint64_t found_revision_ = 0;  // that the rulings follow
  PartitionChecks checks_{context_};
  std::vector<Ruling> rulings_;  // by port
  // By switch port: what its host holds, where the switch cannot stop it.
  std::map<PortIndex, std::shared_ptr<const PKeyTable>> unguarded_;
  std::set<Guid> unfinished_;
  bool is_revoking_ = false;  // from a change of the partitions until no port can have an old key
  std::vector<PortIndex> regrouped_ports_;
  std::set<std::string> small_tables_;
};

}  // namespace ibsmd::sm
