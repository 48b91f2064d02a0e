#include "daemon/ha/merge.hpp"

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/entries.hpp"
#include "daemon/ha/settings.hpp"
#include "daemon/tenants/stored_tenants.hpp"

namespace ibsmd::daemon {
namespace {

// Each archive counts leases on a clock of its own.
Entries entries_on_our_clock(ChunkKind kind, const Archive& ours, const Archive& theirs) {
  Entries entries = entries_of(theirs, kind);
  if (kind != ChunkKind::kServices) return entries;
  for (auto& [identity, entry] : entries) {
    const sa::Service service = decode_services(entry.bytes, theirs).front();
    sa::Services one;
    one.put(service.identity(), service);
    entry.bytes = encode_services(one, ours);
  }
  return entries;
}

bool wins_conflict(ChunkKind kind, const Entry& theirs, const Entry& ours, bool do_they_outweigh) {
  if (kind != ChunkKind::kSettings) return do_they_outweigh;
  const auto claim_of = [](const Entry& entry) {
    const Settings one = decoded_or_empty(decode_settings, entry.bytes);
    return one.empty() ? SettingInForce().claim() : one.begin()->second.claim();
  };
  return claim_of(theirs) == claim_of(ours) ? do_they_outweigh : claim_of(theirs) > claim_of(ours);
}

void merge_entries(ChunkKind kind, Archive& ours, const Archive& theirs) {
  const History we = history_of(ours);
  const History they = history_of(theirs);
  Entries merged = entries_of(ours, kind);
  const Entries incoming = entries_on_our_clock(kind, ours, theirs);
  std::erase_if(merged, [&](const auto& entry) {
    return !incoming.contains(entry.first) && they.covers(entry.second.stamp);
  });
  for (const auto& [identity, entry] : incoming) {
    if (we.covers(entry.stamp)) continue;
    const auto [held, is_new] = merged.try_emplace(identity, entry);
    if (!is_new &&
        (they.covers(held->second.stamp) || wins_conflict(kind, entry, held->second, they.outweighs(we))))
      held->second = entry;
  }
  put_entries(ours, kind, merged);
}

// The LIDs that ports hold come first in any case, so this decides only for those that are away or clash.
ByteString merged_lids(const Archive& first, const Archive& second) {
  sm::GuidToLid guid_to_lid = decoded_or_empty(decode_lids, first.get({ChunkKind::kLids}));
  std::set<Lid> taken;
  for (const auto& [guid, lid] : guid_to_lid) taken.insert(lid);
  for (const auto& [guid, lid] : decoded_or_empty(decode_lids, second.get({ChunkKind::kLids}))) {
    if (!taken.contains(lid)) guid_to_lid.try_emplace(guid, lid);
  }
  return encode_lids(guid_to_lid);
}

ByteString merged_found_pkeys(const Archive& first, const Archive& second) {
  sm::FoundPKeys found = decoded_or_empty(decode_found_pkeys, first.get({ChunkKind::kFoundPKeys}));
  sm::FoundPKeys more = decoded_or_empty(decode_found_pkeys, second.get({ChunkKind::kFoundPKeys}));
  found.is_partitioned |= more.is_partitioned;
  found.tables.merge(more.tables);
  return encode_found_pkeys(found);
}

// Hosts have their group's MLID in their queue pairs, so of two that clash, the one with more members keeps
// it. The others' hosts join again when they are asked to, and joins that nobody renews expire.
void merge_groups(Archive& ours, const Archive& first, const Archive& second) {
  std::vector<sm::multicast::Group> candidates;
  for (const Archive* const archive : {&first, &second}) {
    for (const ChunkId id : archive->ids(ChunkKind::kGroup)) {
      sm::multicast::Group group = decoded_or_empty(decode_group, archive->get(id));
      if (group.mlid().value == id.number) candidates.push_back(std::move(group));
    }
  }
  std::ranges::stable_sort(candidates, std::greater(),
                           [](const auto& group) { return group.members.size(); });

  std::map<Lid, sm::multicast::Group> merged;
  std::set<Gid> mgids;
  for (sm::multicast::Group& group : candidates) {
    const auto held = merged.find(group.mlid());
    if (held == merged.end()) {
      if (mgids.insert(group.mgid()).second) merged.emplace(group.mlid(), group);
    } else if (held->second.mgid() == group.mgid()) {
      held->second.members.merge(group.members);
    }
  }
  for (const ChunkId id : ours.ids(ChunkKind::kGroup)) {
    if (!merged.contains(Lid(id.number))) ours.put(id, {});
  }
  for (const auto& [mlid, group] : merged) ours.put({ChunkKind::kGroup, mlid.value}, encode_group(group));
}

}  // namespace

void merge_changes(ChunkKind kind, Archive& ours, const Archive& theirs) {
  if (has_entries(kind)) return merge_entries(kind, ours, theirs);
  const bool do_they_outweigh = history_of(theirs).outweighs(history_of(ours));
  const Archive& first = do_they_outweigh ? theirs : ours;
  const Archive& second = do_they_outweigh ? ours : theirs;
  if (kind == ChunkKind::kGroup) {
    merge_groups(ours, first, second);
  } else if (kind == ChunkKind::kLids) {
    ours.put({kind}, merged_lids(first, second));
  } else if (kind == ChunkKind::kFoundPKeys) {
    ours.put({kind}, merged_found_pkeys(first, second));
  } else if (kind == ChunkKind::kTenants) {
    Tenants merged = decode_tenants(tenant_chunks(ours));
    merged.merge(decode_tenants(tenant_chunks(theirs)));
    put_tenant_chunks(ours, encode_tenants(merged));
  } else {
    ours.copy(kind, first);
  }
}

void take_registrations(Archive& ours, const Archive& master) {
  using enum ChunkKind;
  ours.put({kLids}, merged_lids(master, ours));
  ours.take_time_of(master);
  for (const ChunkKind kind : {kGroup, kServices, kSubscriptions, kAliases}) ours.copy(kind, master);
}

void take_changes(ChunkKind kind, Archive& ours, const Archive& theirs) {
  has_entries(kind) ? put_entries(ours, kind, entries_on_our_clock(kind, ours, theirs))
                    : ours.copy(kind, theirs);
}

}  // namespace ibsmd::daemon
