#pragma once

#include "daemon/state/state_writer.hpp"
#include "sa/mirror/mirror_client.hpp"
#include "sa/mirror/mirror_server.hpp"

namespace ibsmd::daemon {

// Carries the managers' state across restarts and takeovers: through the disk, and through the fabric.
class Continuity {
 public:
  // Without storage, nothing outlasts the process. Throws if the stored state cannot be used.
  Continuity(const sm::Services& services, sm::Memory& memory, sa::Administrator& administrator,
             Storage* storage);

  // Throws config::Error if the configuration would open up a fabric that has been partitioned.
  void check(const config::Config& config) const;
  // To be awaited before a configuration is used. A port must never hold an M_Key that a successor
  // would not know.
  vendor::Task<> prepare_for(config::Config config);
  // Copies a master that is already there, in case it hands over as soon as it sees us.
  vendor::Task<> warm_up() { return mirror_client_.fetch_once(); }

  void on_state(wire::SmState state);
  void on_view(const sm::View& view) { archivist_.restore_registrations(view); }
  void on_sweep();
  void on_lids_changed() { archivist_.note_lids_changed(); }

  // For the shutdown, in this order.
  vendor::Task<> wait_for_standbys();
  void stop() { on_state(wire::SmState::kNotActive); }
  vendor::Task<> save();

  bool is_mirrored_by(Lid peer) const { return mirror_server_.is_mirrored_by(peer); }
  const sa::MirrorClient& mirror() const { return mirror_client_; }
  // Empty unless the state cannot be written.
  std::string storage_error() const { return writer_ ? writer_->error() : ""; }

 private:
  // What a later start must know of the configuration that was in force.
  struct SettingsInForce {
    bool has_partitions = false;
    std::optional<std::uint32_t> routing_digest;
  };

  SettingsInForce settings_in_force() const;
  void store(const SettingsInForce& settings);

  sm::Services services_;
  sm::Memory& memory_;
  sa::Archive archive_;
  sa::Archivist archivist_;
  sa::MirrorServer mirror_server_;
  sa::MirrorClient mirror_client_;
  std::optional<StateWriter> writer_;
  vendor::Task<> following_;
};

}  // namespace ibsmd::daemon
