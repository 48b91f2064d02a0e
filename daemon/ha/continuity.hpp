#pragma once

#include "daemon/ha/mirror/exchange.hpp"
#include "daemon/ha/mirror/mirror_client.hpp"
#include "daemon/ha/mirror/mirror_server.hpp"
#include "daemon/ha/state/state_writer.hpp"

namespace ibsmd::daemon {

// Carries the managers' state across restarts and takeovers: through the disk, and through the fabric.
class Continuity final : public sm::StateKeeper {
 public:
  // What another SM's state has changed here.
  struct News {
    bool has_settings = false;       // or tenants
    bool has_registrations = false;  // a master's SA must wait for the next view
    bool is_merge = false;           // and no mere copy of the master's state
    bool has_masters_copy = false;
  };

  // Without storage, nothing outlasts the process. Throws if the stored state cannot be used.
  Continuity(const sm::Services& services, sm::PersistentState& persistent, sa::Administrator& administrator,
             sm::LinkHealth& health, Storage* storage, std::function<void(const News&)> on_news);

  // Copies a master that is already there, in case it hands over as soon as it sees us.
  vendor::Task<> warm_up() { return mirror_client_.fetch_once(services_.config.smps.timeout); }
  // An observer's archive is brought up to date only for a plan.
  vendor::Task<> look_at_master();
  // Before the managers forget what a master knows.
  void end_term() { archivist_.end_term(); }
  void on_state(wire::SmState state);
  // True if what hosts had registered has just been restored.
  bool on_view(const sm::View& view) { return archivist_.restore_registrations(view); }
  void offer_view(std::shared_ptr<const sm::View> view) { mirror_server_.offer(std::move(view)); }
  void on_sweep(std::size_t hosts) { replica_.set_hosts(hosts); }
  void on_lids_changed() { archivist_.note_lids_changed(); }

  // For the shutdown, in this order.
  vendor::Task<> wait_for_standbys();
  void stop();
  vendor::Task<> save();
  vendor::Task<> save_view();

  std::uint32_t edition() const override { return replica_.edition(); }
  vendor::Task<> catch_up_with(std::vector<sm::Sibling> siblings) override;
  wire::SmpData answer_sibling(const wire::SmpData& request, Key m_key) override {
    return exchange_.answer(request, m_key);
  }
  std::optional<sm::FormerView> take_former_view() override;
  void note_master(bool is_ibsmd) override;
  bool knows_sm_key(Key key) const override {
    return keys_.knows_sm_key(key, state_ == wire::SmState::kMaster);
  }
  bool has_our_keys(Guid sibling) const override;
  bool is_mirrored_by(Lid peer) const override { return mirror_server_.is_mirrored_by(peer); }
  bool is_partitioned() const override;

  // For the keepers of the settings and the records.
  Archive& archive() { return archive_; }
  KeyRing& keys() { return keys_; }
  void capture() { archivist_.capture(); }
  // False if all is as before.
  bool remember_m_key(const config::Keys& keys);
  void publish_differences(const config::SettingTexts& differences);
  void note_settings(bool have_had_master, bool partitions_divide);
  bool has_had_partitions() const;

  const Archive& archive() const { return archive_; }
  const MirrorClient& mirror() const { return mirror_client_; }
  const Exchange& exchange() const { return exchange_; }
  // A standby has changes that its master has yet to take.
  bool is_ahead_of_master() const;
  bool has_lagging_standby(ChunkKind kind) const {
    return mirror_server_.has_lagging_follower(archive_.generation(kind));
  }
  // Empty unless the state cannot be written.
  std::string storage_error() const;

 private:
  void take_masters_copy();
  void take_plain_copy();
  void merge(const Archive& other);

  sm::Services services_;
  sm::PersistentState& persistent_;
  std::function<void(const News&)> on_news_;
  wire::SmState state_ = wire::SmState::kNotActive;
  bool is_master_unmarked_ = false;
  bool settings_have_had_master_ = false;
  bool written_partitions_divide_ = false;
  Archive archive_;
  Replica replica_;
  Archivist archivist_;
  KeyRing keys_;
  MirrorServer mirror_server_;
  MirrorClient mirror_client_;
  Exchange exchange_;
  std::optional<StateWriter> writer_;
  std::optional<StateWriter> records_writer_;
  Storage* storage_ = nullptr;  // null unless it is ours to write
  std::optional<ViewImage> stored_view_;
  std::shared_ptr<const sm::View> last_view_;
  vendor::Task<> following_;
};

}  // namespace ibsmd::daemon
