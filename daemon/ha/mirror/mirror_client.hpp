#pragma once

#include "daemon/ha/mirror/trust.hpp"
#include "daemon/ha/view/view_copy.hpp"
#include "sm/context.hpp"
#include "vendor/gmp_client.hpp"

namespace ibsmd::daemon {

// A standby's side of the mirror: keeps a copy of the master's archive.
class MirrorClient {
 public:
  // `on_change` is called after each change to the copy.
  MirrorClient(const sm::Services& services, vendor::GmpClient& client, KeyRing& keys, const Archive& own,
               std::function<void()> on_change)
      : services_(services), client_(client), keys_(keys), own_(own), on_change_(std::move(on_change)) {}

  // One attempt. It ends at once if the local port knows of no master but itself.
  vendor::Task<> fetch_once(std::chrono::milliseconds timeout);
  // Until it is destroyed.
  vendor::Task<> follow();
  void forget();

  // Null if there is none.
  const Archive* copy() const { return copy_ ? &*copy_ : nullptr; }
  ViewCopy& view() { return view_; }
  const ViewCopy& view() const { return view_; }
  // The copy was made by standard SA queries, and so holds only LIDs and what hosts have registered.
  bool is_foreign() const { return foreign_master_ != Lid(); }
  // It is so, and has been for too many rounds to blame a lost packet.
  bool has_settled_for_queries() const;
  // When the copy was last known to equal the master's archive.
  std::optional<TimePoint> last_success() const { return last_success_; }
  // It has followed for a while without any success.
  bool is_failing() const { return is_failing_; }
  bool lacks_m_key() const { return lacks_m_key_; }

 private:
  enum class Outcome : std::uint8_t { kFailed, kUnchanged, kChanged, kByQueries };

  vendor::Task<Outcome> fetch(std::chrono::milliseconds timeout);
  vendor::Task<std::optional<vendor::Address>> find_master();
  vendor::Task<> find_default_pkey(vendor::SmpTarget self);
  vendor::Task<Outcome> fetch_archive(vendor::Address master, std::chrono::milliseconds timeout);
  vendor::Task<bool> fetch_view_page();
  wire::Mad request_for(wire::AttributeId attribute, ViewRequest asked, const Credentials& shown) const;
  Outcome apply(const vendor::Message& reply);

  sm::Services services_;
  vendor::GmpClient& client_;
  KeyRing& keys_;
  const Archive& own_;
  std::function<void()> on_change_;
  std::optional<Archive> copy_;
  ViewCopy view_;
  vendor::Address master_address_;
  std::chrono::milliseconds page_timeout_{250};  // short at first, because the archive waits meanwhile
  std::size_t keys_turn_ = 0;                    // which of the credentials are being shown
  std::uint16_t pkey_index_ = 0;
  std::uint64_t epoch_ = 0;
  std::uint64_t view_epoch_ = 0;
  Archive::Generation generation_ = 0;
  Lid ibsmd_master_;    // the last that has answered as ibsmd does
  Lid foreign_master_;  // the last that was mirrored by SA queries
  unsigned rounds_by_queries_ = 0;
  std::optional<TimePoint> last_success_;
  bool is_failing_ = false;
  bool lacks_m_key_ = false;
};

}  // namespace ibsmd::daemon
