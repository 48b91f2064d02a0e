#pragma once

#include "daemon/commands/tenants.hpp"
#include "daemon/control/tenants/host_finder.hpp"

namespace ibsmd::control {

// By name or P_Key.
std::optional<PKey> find_tenant(const daemon::Tenants& tenants, std::string_view tenant);
// The same, or throws Refusal.
PKey existing_tenant(const daemon::Tenants& tenants, std::string_view tenant);

// The host's name, or else its port's GUID.
std::string host_text(Guid port, const std::string& host);

// What one command makes of the tenants. It works on a copy, so a Refusal leaves nothing half done.
class TenantEdit {
 public:
  enum class Kind : std::uint8_t { kCreate, kAdd, kRemove, kMove, kSet, kDelete };
  static constexpr std::array kKindNames{"create", "add", "remove", "move", "set", "delete"};
  struct Change {
    Kind kind;
    std::string summary;  // what the changes of one kind share, such as "move from red to blue"
    Guid port;            // zero for a change of the tenant itself
    std::string host;
  };

  TenantEdit(const daemon::Tenancy& before, const sm::View& view, WallTime now);

  void apply(const command::TenantCreate& request);
  void apply(const command::TenantAdd& request);
  void apply(const command::TenantRemove& request);
  void apply(const command::TenantMove& request);
  void apply(const command::TenantSet& request);
  void apply(const command::TenantDelete& request);
  // After one of those.
  void finish();

  const daemon::Tenants& tenants() const { return tenants_; }
  const std::vector<Change>& changes() const { return changes_; }
  const std::vector<std::string>& notes() const { return notes_; }
  // Those that it names or changes, and the tenants whose P_Keys they gain or lose.
  const HostPorts& ports() const { return ports_; }
  const std::set<PKey>& keys() const { return keys_; }

 private:
  PKey use_tenant(std::string_view tenant);
  void refuse_if_written(std::string_view tenant) const;
  void end_tenant(PKey key);
  void forget_old_removals();
  PKey create(const std::string& name, std::optional<PKey> wanted, bool has_ipoib);
  PKey free_key() const;
  std::string title(PKey key) const { return daemon::name_of(key, tenants_.by_key.at(key)); }
  daemon::Member& touch(Guid port, const std::string& host);
  void put(Guid port, const std::string& host, const daemon::Membership& membership);
  void take_out(Guid port, PKey key);
  void take_out_all_but(PKey key, const HostPorts& staying);
  void note_open_doors();
  WallTime after(WallTime last_change) const;

  const daemon::Tenancy& before_;
  const sm::View& view_;
  WallTime now_;
  HostFinder finder_{view_, before_.tenants};
  daemon::Tenants tenants_ = before_.tenants;
  std::vector<Change> changes_;
  std::vector<std::string> notes_;
  HostPorts ports_;
  std::set<PKey> keys_;
};

}  // namespace ibsmd::control
