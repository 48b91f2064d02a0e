#include <bit>

#include "sa/paths.hpp"
#include "sa/records.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::MultiPathRecord;
using wire::PathRecord;
using wire::Status;

struct GidBytes : wire::Layout<GidBytes, 16> {
  static constexpr Field<Gid, 0> kGid{};
};

// What the request shares with a PathRecord, as one.
PathFinder finder_for(const Query& query) {
  constexpr PathRecord::Field<wire::Bytes<13>, 44> kSharedFields;
  constexpr int kComponentsBeforeThem = std::countr_zero(wire::mask_of(kSharedFields));
  const Record asked = query.asked<Record>();
  PathRecord path;
  path.set(kSharedFields, asked[Record::kPathFields]);
  path.set(PathRecord::kServiceId,
           std::uint64_t{asked[Record::kServiceIdHigh]} << 56 | asked[Record::kServiceIdLow]);
  wire::ComponentMask mask = (query.mask() & wire::mask_of(Record::kPathFields)) << kComponentsBeforeThem;
  if (query.has(Record::kServiceIdHigh)) mask |= 1;
  if (query.has(Record::kServiceIdLow)) mask |= 2;
  return {query, path, mask};
}

Status read_ends(const Query& query, const PathFinder& finder, std::size_t count,
                 std::vector<PathEnd>& ends) {
  const auto gids = query.request().bytes().subspan(wire::Sa::kHeaderSize + Record::kSize);
  if (gids.size() < count * GidBytes::kSize) return Status::kRequestInvalid;
  for (std::size_t index = 0; index < count; ++index) {
    const Gid gid = GidBytes::from(gids.subspan(index * GidBytes::kSize))[GidBytes::kGid];
    const auto end = finder.end_at(gid);
    if (!end || !query.can_see(end->port)) return Status::kInvalidGid;
    ends.push_back(*end);
  }
  return Status::kOk;
}

}  // namespace

// Every pair of ports gives its first path before any gives its second, and pairs that share no port
// come first, so that a few paths are as independent as they can be.
template <>
Answer find_records<Record>(Query& query) {
  if (!query.has(Record::kSourceCount, Record::kDestinationCount)) co_return Status::kInsufficientComponents;
  const std::size_t sources = *query.given(Record::kSourceCount);
  const std::size_t destinations = *query.given(Record::kDestinationCount);
  if (sources == 0 || destinations == 0) co_return Status::kRequestInvalid;
  const PathFinder finder = finder_for(query);
  if (finder.fault() != Status::kOk) co_return finder.fault();
  std::vector<PathEnd> ends;
  if (const Status status = read_ends(query, finder, sources + destinations, ends); status != Status::kOk) {
    co_return status;
  }

  const auto count = query.given(Record::kPathCount);
  std::size_t wanted = count ? std::max<std::size_t>(*count, 1) : SIZE_MAX;
  const std::size_t most_lids = std::ranges::max(ends, {}, &PathEnd::lid_count).lid_count;
  for (std::size_t number = 0; number < most_lids * most_lids; ++number) {
    for (std::size_t pair = 0; pair < sources * destinations; ++pair) {
      co_await query.step();
      const PathEnd& from = ends[pair % sources];
      const PathEnd& to = ends[sources + (pair % sources + pair / sources) % destinations];
      const auto path = number < from.lid_count * to.lid_count ? finder.path(from, to, number) : std::nullopt;
      if (!path) continue;
      query.add(*path);
      if (--wanted == 0) co_return Status::kOk;
    }
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
