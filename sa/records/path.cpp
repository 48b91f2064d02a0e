#include "sa/paths.hpp"
#include "sa/records.hpp"
#include "sa/solicited_nodes.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::sa {
namespace {

using Record = wire::PathRecord;
using wire::Status;

// One side of the paths that are asked for: a port, none, or all.
struct Side {
  bool named = false;
  bool contradictory = false;
  std::optional<PathEnd> end;

  std::size_t size(const Query& query) const {
    return named ? (end ? 1 : 0) : query.view().endports().size();
  }
  PathEnd at(const Query& query, const PathFinder& finder, std::size_t index) const {
    return named ? *end : finder.end_at(query.view().endports()[index]);
  }
};

// `at_gid` is where the GID, if there is one, has been found.
Side side_of(const Query& query, std::optional<Gid> gid, const std::optional<PathEnd>& at_gid,
             std::optional<Lid> lid) {
  Side side{.named = gid || lid, .end = at_gid};
  if (!lid || (gid && !side.end)) return side;
  if (gid && query.subnet().is_virtual(side.end->port) && side.end->first_lid == *lid) return side;
  const auto port = gid ? query.view().find_endport(*lid) : query.find_endport(*lid);
  if (!port) return {.named = true};
  if (gid && side.end->port != *port) return {.named = true, .contradictory = true};
  return {.named = true,
          .end = PathEnd{*port, gid ? gid->guid : query.subnet()[*port].guid, *lid, 1,
                         gid ? at_gid->beyond : std::nullopt}};
}

bool names_group(const Query& query) {
  return query.given(Record::kDestinationGid).value_or(Gid()).is_multicast() ||
         is_multicast(query.given(Record::kDestinationLid).value_or(Lid()));
}

void add_path_to_group(Query& query, const Bounds& bounds, const std::optional<PathEnd>& source) {
  using wire::McMemberRecord;
  const auto mgid = query.given(Record::kDestinationGid);
  const sm::multicast::Groups& groups = query.context().groups;
  const auto* const group =
      mgid ? find_carrier(groups, *mgid) : groups.find(*query.given(Record::kDestinationLid));
  if (group == nullptr || !sm::is_member(query.sender(), group->pkey())) return;
  const McMemberRecord& parameters = group->parameters;
  if (!bounds.admit(Quality::of(parameters)) ||
      partition_of(query.given(Record::kPKey).value_or(group->pkey())) != partition_of(group->pkey())) {
    return;
  }

  Record record;
  if (source) {
    if (!query.can_see(source->port) || !sm::is_member(query.subnet()[source->port], group->pkey())) return;
    record.set(Record::kSourceGid, query.context().gid_of(source->guid))
        .set(Record::kSourceLid, source->first_lid);
  }
  record.set(Record::kDestinationGid, mgid.value_or(group->mgid()))
      .set(Record::kDestinationLid, group->mlid());
  record.set(Record::kPKey, group->pkey()).set(Record::kSl, parameters[McMemberRecord::kSl]);
  record.set(Record::kFlowLabel, parameters[McMemberRecord::kFlowLabel]);
  record.set(Record::kHopLimit, parameters[McMemberRecord::kHopLimit]);
  record.set(Record::kTrafficClass, parameters[McMemberRecord::kTrafficClass]);
  Quality::of(parameters).write_to(record);
  if (record[Record::kDestinationLid] == query.given(Record::kDestinationLid).value_or(group->mlid()) &&
      record[Record::kSl] == query.given(Record::kSl).value_or(record[Record::kSl])) {
    query.add(record);
  }
}

}  // namespace

template <>
Answer find_records<Record>(Query& query) {
  const PathFinder finder(query, query.asked<Record>(), query.mask());
  if (finder.fault() != Status::kOk) co_return finder.fault();
  const std::optional<Gid> sgid = query.given(Record::kSourceGid);
  const std::optional<Gid> dgid = query.given(Record::kDestinationGid);
  const Side from =
      side_of(query, sgid, sgid ? finder.end_at(*sgid) : std::nullopt, query.given(Record::kSourceLid));
  const Side to = side_of(query, dgid, dgid ? finder.end_towards(*dgid) : std::nullopt,
                          query.given(Record::kDestinationLid));
  if (from.contradictory || to.contradictory) co_return Status::kRequestInvalid;
  if (from.size(query) != 0 && names_group(query)) add_path_to_group(query, finder.bounds(), from.end);

  const auto count = query.given(Record::kPathCount);
  const std::size_t most_per_pair = count ? std::max<std::size_t>(*count, 1) : SIZE_MAX;
  for (std::size_t pair = 0; pair < from.size(query) * to.size(query); ++pair) {
    const PathEnd source = from.at(query, finder, pair / to.size(query));
    const PathEnd destination = to.at(query, finder, pair % to.size(query));
    const std::size_t candidates = source.lid_count * destination.lid_count;
    for (std::size_t number = 0, found = 0; number < candidates && found < most_per_pair; ++number) {
      if (const auto path = finder.path(source, destination, number)) {
        query.add(*path);
        if (query.wants_one()) co_return Status::kOk;
        ++found;
      }
      co_await query.step();
    }
  }
  co_return Status::kOk;
}

}  // namespace ibsmd::sa
