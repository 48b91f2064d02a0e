#include "osmtest/flows.hpp"
#include "osmtest/forwarding.hpp"

namespace ibsmd::osmtest {
namespace {

using wire::mask_of;
using wire::PathRecord;

constexpr wire::ComponentMask kByGids = mask_of(PathRecord::kSourceGid, PathRecord::kDestinationGid);
constexpr wire::ComponentMask kByLids = mask_of(PathRecord::kSourceLid, PathRecord::kDestinationLid);

constexpr wire::ComponentMask kLinuxPath = kByGids | mask_of(PathRecord::kPathCount, PathRecord::kPKey);
constexpr wire::ComponentMask kIpoibPath = kLinuxPath | mask_of(PathRecord::kTrafficClass);
constexpr wire::ComponentMask kRdmaCmPath =
    kLinuxPath | mask_of(PathRecord::kServiceId, PathRecord::kReversible);
constexpr wire::ComponentMask kRdmaCmIpv4Path = kRdmaCmPath | mask_of(PathRecord::kQosClass);
constexpr wire::ComponentMask kRdmaCmIpv6Path = kRdmaCmPath | mask_of(PathRecord::kTrafficClass);
static_assert(kIpoibPath == 0x340C && kRdmaCmIpv4Path == 0x780F && kRdmaCmIpv6Path == 0x3C0F);

// rdma_cm's service ID is its port space, then the port that the server listens on.
constexpr std::uint64_t kTcpPortSpace = 0x0106'0000;
constexpr std::array<std::pair<std::string_view, std::uint16_t>, 3> kRdmaCmServers{
    {{"rping", 7174}, {"dapltest", 45278}, {"NFS over RDMA", 20049}}};

PathRecord between(const Station& source, const Station& destination) {
  PathRecord query;
  return query.set(PathRecord::kSourceGid, source.gid()).set(PathRecord::kDestinationGid, destination.gid());
}

void check_pair(Trial& trial, const Station& source, const Station& destination) {
  const std::string what = fmt::format("the path from {} to {}", source.name(), destination.name());
  const PathRecord by_gids = between(source, destination);
  // SMs differ on whether a limited member has a path to itself.
  if (&source == &destination && std::ranges::none_of(source.pkeys, is_full_member)) return;
  if (!source.can_see(destination)) {
    trial.sa.expect_status(sa_request(wire::Method::kGet, by_gids, kByGids), wire::Status::kNoRecords,
                           what + ", which share no partition,");
    return;
  }
  const auto paths = trial.sa.table(PathRecord(by_gids).set(PathRecord::kPathCount, 2),
                                    kByGids | mask_of(PathRecord::kPathCount), what);
  require(paths.size() == 1 || paths.size() == 2, "{} has {} records, when up to 2 were asked for", what,
          paths.size());
  for (const PathRecord& path : paths) check_path(trial.session, source, destination, path);

  PathRecord by_lids;
  by_lids.set(PathRecord::kSourceLid, source.lid()).set(PathRecord::kDestinationLid, destination.last_lid());
  check_path(trial.session, source, destination, trial.sa.get(by_lids, kByLids, what + ", by LID,"));
}

std::vector<const Station*> peers_of_ib0(Trial& trial) {
  std::vector<const Station*> peers = trial.sample_peers(trial.first_pkey());
  if (peers.empty()) throw Skip("this port's first partition has no other host to talk to");
  return peers;
}

PathRecord resolve_as_linux(Trial& trial, const Station& peer, PathRecord query, wire::ComponentMask mask,
                            std::string_view asker) {
  const std::string what = fmt::format("{}'s path to {}", asker, peer.name());
  query.set(PathRecord::kPathCount, 1).set(PathRecord::kPKey, trial.first_pkey());
  const PathRecord path = trial.sa.get(query, mask, what);
  require(partition_of(path[PathRecord::kPKey]) == partition_of(trial.first_pkey()),
          "{} has P_Key {}, not {}", what, path[PathRecord::kPKey], trial.first_pkey());
  check_path(trial.session, trial.self(), peer, path);
  return path;
}

}  // namespace

std::string check_paths(Trial& trial) {
  // Switches take part only with hosts: many routing engines leave routes between switches unused.
  const auto sources = trial.sample(
      [&](const Station& station) { return !station.is_switch() && trial.self().can_see(station); });
  if (sources.empty()) throw Skip("this port's partitions show no host");
  const auto destinations = trial.sample([](const Station&) { return true; });
  for (std::size_t index = 0; index < destinations.size(); ++index) {
    const Station& destination = *destinations[index];
    const Station& source =
        trial.self().can_see(destination) ? *sources[index % sources.size()] : trial.self();
    check_pair(trial, source, destination);
  }

  PathRecord to_nowhere = between(trial.self(), trial.self());
  to_nowhere.set(PathRecord::kDestinationGid, {trial.self().gid().prefix, Guid(trial.random())});
  const auto reply =
      trial.sa.ask(sa_request(wire::Method::kGet, to_nowhere, kByGids), "a path to an unknown GID");
  require(reply.mad[wire::Mad::kStatus] != wire::Status::kOk, "the SA has a path to {}, which does not exist",
          to_nowhere[PathRecord::kDestinationGid]);
  return fmt::format("pairs of ports: {}", destinations.size());
}

std::string replay_ipoib_path(Trial& trial) {
  const auto peers = peers_of_ib0(trial);
  for (const Station* peer : peers) {
    resolve_as_linux(trial, *peer, between(trial.self(), *peer), kIpoibPath, "IPoIB");
  }
  return fmt::format("neighbours: {}", peers.size());
}

std::string replay_rdma_cm(Trial& trial) {
  const auto peers = peers_of_ib0(trial);
  for (const Station* peer : peers) {
    for (const auto& [program, port] : kRdmaCmServers) {
      PathRecord query = between(trial.self(), *peer);
      query.set(PathRecord::kServiceId, kTcpPortSpace | port).set(PathRecord::kReversible, true);
      for (const wire::ComponentMask mask : {kRdmaCmIpv4Path, kRdmaCmIpv6Path}) {
        const PathRecord path = resolve_as_linux(trial, *peer, query, mask, program);
        require(path[PathRecord::kReversible], "{}'s path to {} is not reversible", program, peer->name());
      }
    }
  }
  return fmt::format("servers, over IPv4 and IPv6: {}", peers.size());
}

}  // namespace ibsmd::osmtest
