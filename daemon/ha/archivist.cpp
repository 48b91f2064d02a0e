#include "daemon/ha/archivist.hpp"

#include "daemon/ha/chunks.hpp"
#include "sa/presence.hpp"

namespace ibsmd::daemon {

// One chunk that cannot be read must not cost the others.
template <class Restore>
void Archivist::restore(std::string_view what, Restore restore_it) {
  try {
    restore_it();
  } catch (const Undecodable& error) {
    log_.warn("the stored {} cannot be restored: {}", what, error.what());
  }
}

void Archivist::begin_term() {
  restore("LIDs", [this] { persistent_.lids = decode_lids(archive_.get({ChunkKind::kLids})); });
  restore_places();
  while (persistent_.groups.size() != 0) persistent_.groups.erase(persistent_.groups.highest_mlid());
  stage_ = Stage::kSweeping;
}

void Archivist::restore_places() {
  restore("drains", [this] { persistent_.drained = decode_places(archive_.get({ChunkKind::kDrains})); });
  persistent_.route_marks = decoded_or_empty(decode_route_marks, archive_.get({ChunkKind::kRouteMarks}));
  const vendor::Clock& clock = administrator_.context().reactor.clock();
  if (stage_ == Stage::kIdle) wall_zero_ = clock.wall_time() - clock.now().time_since_epoch();
  restore("hold-downs",
          [this] { health_.inherit(decode_hold_downs(archive_.get({ChunkKind::kHoldDowns}), wall_zero_)); });
  // Even a list that cannot be read shows that there were partitions.
  persistent_.found_pkeys = {!archive_.get({ChunkKind::kFoundPKeys}).empty()};
  restore("P_Key tables",
          [this] { persistent_.found_pkeys = decode_found_pkeys(archive_.get({ChunkKind::kFoundPKeys})); });
  found_pkeys_revision_ = ++persistent_.found_pkeys_revision;
}

bool Archivist::restore_again(const Replica::Kinds& kinds) {
  using enum ChunkKind;
  if (stage_ == Stage::kIdle) return false;
  const auto is_changed = [&](ChunkKind kind) { return kinds.contains(kind); };
  const bool has_registrations =
      std::ranges::any_of(std::array{kLids, kGroup, kServices, kSubscriptions, kAliases}, is_changed);
  has_registrations ? begin_term() : restore_places();
  return has_registrations;
}

bool Archivist::restore_registrations(const sm::View& view) {
  if (stage_ != Stage::kSweeping) return false;
  stage_ = Stage::kServing;
  captured_revisions_.clear();
  restore_groups(view);

  sa::Context& context = administrator_.context();
  context.services = {};
  restore("services", [&] {
    for (const sa::Service& service : decode_services(archive_.get({ChunkKind::kServices}), archive_)) {
      context.services.put(service.identity(), service);
    }
  });
  context.subscriptions = {};
  restore("subscriptions", [&] {
    for (auto& [port, held] : decode_subscriptions(archive_.get({ChunkKind::kSubscriptions}))) {
      if (sa::is_in_service(view, port)) context.subscriptions.put(port, std::move(held));
    }
  });
  context.aliases = {};
  restore("alias GUIDs", [&] {
    for (const auto& [slot, alias] : decode_aliases(archive_.get({ChunkKind::kAliases}))) {
      if (!context.aliases.find(alias)) administrator_.restore_alias(slot, alias);
    }
  });
  return true;
}

void Archivist::restore_groups(const sm::View& view) {
  sm::multicast::Groups& groups = persistent_.groups;
  for (const ChunkId id : archive_.ids(ChunkKind::kGroup)) {
    restore("multicast group", [&] {
      sm::multicast::Group group = decode_group(archive_.get(id));
      std::erase_if(group.members, [&](const auto& entry) {
        return entry.second.state == 0 || !sa::is_in_service(view, entry.second.port);
      });
      if (group.mlid().value == id.number && groups.find(group.mgid()) == nullptr) groups.restore(group);
    });
    if (groups.find(Lid(id.number)) == nullptr) archive_.put(id, {});
  }
}

void Archivist::end_term() {
  capture();
  stage_ = Stage::kIdle;
}

void Archivist::capture() {
  if (stage_ != Stage::kIdle) {
    if (std::exchange(lids_changed_, false)) archive_.put({ChunkKind::kLids}, encode_lids(persistent_.lids));
    archive_.put({ChunkKind::kDrains}, encode_places(persistent_.drained));
    archive_.put({ChunkKind::kRouteMarks}, encode_route_marks(persistent_.route_marks));
    archive_.put({ChunkKind::kHoldDowns}, encode_hold_downs(health_.hold_downs(), wall_zero_));
    if (std::exchange(found_pkeys_revision_, persistent_.found_pkeys_revision) !=
        persistent_.found_pkeys_revision)
      archive_.put({ChunkKind::kFoundPKeys}, encode_found_pkeys(persistent_.found_pkeys));
  }
  if (stage_ == Stage::kServing) capture_registrations();
  replica_.record();
}

void Archivist::capture_registrations() {
  for (const Lid mlid : persistent_.groups.take_changed()) {
    const sm::multicast::Group* const group = persistent_.groups.find(mlid);
    archive_.put({ChunkKind::kGroup, mlid.value}, group != nullptr ? encode_group(*group) : ByteString());
  }
  const auto capture_store = [this](ChunkKind kind, std::uint64_t revision, auto encode) {
    const auto [captured, is_first] = captured_revisions_.try_emplace(kind, revision);
    if (is_first || std::exchange(captured->second, revision) != revision) archive_.put({kind}, encode());
  };
  const sa::Context& context = administrator_.context();
  capture_store(ChunkKind::kServices, context.services.revision(),
                [&] { return encode_services(context.services, archive_); });
  capture_store(ChunkKind::kSubscriptions, context.subscriptions.revision(),
                [&] { return encode_subscriptions(context.subscriptions); });
  capture_store(ChunkKind::kAliases, context.aliases.revision(),
                [&] { return encode_aliases(context.aliases); });
}

void Archivist::merge_keys(const config::Keys& newest, const Archive* other) {
  sm::KnownMKeys& known = persistent_.m_keys;
  merge_key_list(ChunkKind::kMKeys, newest.m_key_per_port ? Key() : newest.m_key, other, known.shared);
  merge_key_list(ChunkKind::kMKeySeeds, newest.m_key_per_port ? newest.m_key : Key(), other, known.seeds);
  // They are imported once, and never change.
  if (!known.imported.empty()) return;
  constexpr ChunkKind kImported = ChunkKind::kImportedMKeys;
  if (other != nullptr && archive_.get({kImported}).empty()) archive_.copy(kImported, *other);
  restore("imported M_Keys", [&] { known.imported = decode_port_keys(archive_.get({kImported})); });
}

void Archivist::merge_key_list(ChunkKind kind, Key newest, const Archive* other, std::vector<Key>& keys) {
  std::vector<Key> candidates = std::exchange(keys, {});
  candidates.insert(candidates.begin(), newest);
  restore("M_Keys", [&] {
    if (other != nullptr) {
      const std::vector<Key> theirs = decode_keys(other->get({kind}));
      candidates.insert(candidates.begin() + 1, theirs.begin(), theirs.end());
    }
    std::ranges::copy(decode_keys(archive_.get({kind})), std::back_inserter(candidates));
  });
  for (const Key key : candidates) {
    if (key != Key() && std::ranges::count(keys, key) == 0 && keys.size() < sm::KnownMKeys::kMostInList)
      keys.push_back(key);
  }
  archive_.put({kind}, encode_keys(keys));
}

}  // namespace ibsmd::daemon
