#pragma once

#include <map>

#include "config/subnet_settings.hpp"
#include "daemon/ha/archivist.hpp"
#include "daemon/ha/mirror/protocol.hpp"
#include "daemon/ha/mirror/trust.hpp"
#include "sm/context.hpp"

namespace ibsmd::daemon {

// Fetches another ibsmd's archive by directed route, and serves ours likewise.
class Exchange {
 public:
  // What the last exchange with an SM showed.
  struct Standing {
    enum class Keys : std::uint8_t { kFit, kOtherSaKey, kLacksMKey };

    Keys keys = Keys::kFit;
    config::SettingTexts differences;      // of its file
    std::optional<std::uint32_t> edition;  // that we have caught up with
    std::uint32_t key_revision = 0;
    TimePoint next_try;
  };

  Exchange(const sm::Services& services, Archive& archive, Archivist& archivist, const KeyRing& keys)
      : services_(services), archive_(archive), archivist_(archivist), keys_(keys) {}

  // Nothing if it has nothing new, does not answer, or is not to be believed.
  vendor::Task<std::optional<Archive>> fetch_news(sm::Sibling sibling);
  wire::SmpData answer(const wire::SmpData& request, Key m_key);

  // Null before the first.
  const Standing* standing_of(Guid sibling) const;

 private:
  struct Fetched {
    SnapshotHead head;
    Archive archive;
  };
  struct Served {
    ByteString bytes;
    std::uint32_t checksum = 0;
    Trust trust = Trust::kNone;
    bool is_all = false;
    Archive::Generation generation = 0;
    TimePoint taken_at;
  };

  vendor::Task<std::optional<Fetched>> fetch(const sm::Sibling& sibling, const Credentials& shown,
                                             bool wants_all);
  vendor::Task<> fetch_page(vendor::SmpRequest request, std::size_t page, std::uint32_t checksum,
                            ByteString& into, bool& has_failed);
  void take_snapshot(Guid asker, Trust trust, bool is_all);
  Standing& standing(Guid sibling);

  sm::Services services_;
  Archive& archive_;
  Archivist& archivist_;
  const KeyRing& keys_;
  std::map<Guid, Standing> standings_;
  std::map<Guid, Served> served_;
};

}  // namespace ibsmd::daemon
