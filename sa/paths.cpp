#include "sa/paths.hpp"

#include "sa/routers.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::sa {

using wire::PathRecord;
using wire::Status;

PathFinder::PathFinder(const Query& query, const PathRecord& asked, wire::ComponentMask mask)
    : query_(query), asked_(asked), mask_(mask), bounds_(Bounds::of(asked, mask)) {}

Status PathFinder::fault() const {
  constexpr wire::ComponentMask kBothHalves = wire::mask_of(PathRecord::kServiceId);
  if (has(PathRecord::kServiceId) && (mask_ & kBothHalves) != kBothHalves) {
    return Status::kInsufficientComponents;
  }
  return bounds_.are_valid() ? Status::kOk : Status::kRequestInvalid;
}

PathEnd PathFinder::end_at(sm::PortIndex port) const {
  const sm::Port& state = query_.subnet()[port];
  return {port, state.guid, state.lid, state.lid_count()};
}

std::optional<PathEnd> PathFinder::end_at(Gid gid) const {
  const auto port = query_.context().is_local(gid) ? query_.find_endport(gid.guid) : std::nullopt;
  if (!port) return std::nullopt;
  PathEnd end = end_at(*port);
  end.guid = gid.guid;
  return end;
}

std::optional<PathEnd> PathFinder::end_towards(Gid gid) const {
  if (query_.context().is_local(gid) || gid.is_multicast()) return end_at(gid);
  const auto router = find_router(query_.view(), query_.context().config.subnet.prefix_routes, gid.prefix);
  if (!router) return std::nullopt;
  PathEnd end = end_at(*router);
  end.beyond = gid;
  return end;
}

std::optional<PathRecord> PathFinder::path(const PathEnd& from, const PathEnd& to, std::size_t number) const {
  if (has(PathRecord::kRawTraffic) && asked_[PathRecord::kRawTraffic]) return std::nullopt;
  const std::size_t round = number / from.lid_count;
  const Lid source = from.first_lid + number % from.lid_count;
  const Lid destination = to.first_lid + (number % from.lid_count + round) % to.lid_count;

  const auto limits = query_.view().trace(from.port, destination);
  const bool reversible = query_.view().trace(to.port, source).has_value();
  if (!limits || !query_.can_see(from.port) || !query_.can_see(to.port)) return std::nullopt;
  if (!reversible && has(PathRecord::kReversible) && asked_[PathRecord::kReversible]) return std::nullopt;
  const config::QosLevel* const level = level_for(from.port, to.port);
  const auto pkey = choose_pkey(query_.subnet()[from.port], query_.subnet()[to.port], level);
  if (!pkey) return std::nullopt;
  const auto sl = choose_sl(from.port, to.port, *pkey, level);
  const auto quality = choose_quality(from.port, to.port, *limits, level);
  if (!sl || !quality) return std::nullopt;

  PathRecord record;
  record.set(PathRecord::kSourceGid, query_.context().gid_of(from.guid)).set(PathRecord::kSourceLid, source);
  record.set(PathRecord::kDestinationGid, to.beyond.value_or(query_.context().gid_of(to.guid)));
  record.set(PathRecord::kDestinationLid, destination).set(PathRecord::kReversible, reversible);
  record.set(PathRecord::kPKey, *pkey).set(PathRecord::kSl, *sl);
  record.set(PathRecord::kPreference, static_cast<std::uint8_t>(round));
  quality->write_to(record);
  echo_labels(record);
  // A virtual port takes only packets with a GRH, and clients add one if the hop limit is above 1.
  constexpr std::uint8_t kHopLimitWithGrh = 2;
  if (query_.subnet().is_virtual(from.port) || query_.subnet().is_virtual(to.port))
    record.set(PathRecord::kHopLimit, std::max(record[PathRecord::kHopLimit], kHopLimitWithGrh));
  constexpr std::uint8_t kMostHops = 255;
  if (to.beyond) record.set(PathRecord::kHopLimit, kMostHops);
  return record;
}

const config::QosLevel* PathFinder::level_for(sm::PortIndex from, sm::PortIndex to) const {
  const PathPolicy& policy = query_.context().path_policy;
  if (!policy.has_levels()) return nullptr;
  return policy.level_for(
      query_.subnet(), from, to,
      {given(PathRecord::kServiceId), given(PathRecord::kQosClass), given(PathRecord::kPKey)});
}

std::optional<PKey> PathFinder::choose_pkey(const sm::Port& from, const sm::Port& to,
                                            const config::QosLevel* level) const {
  // A port reaches itself even as a limited member.
  const auto usable = [&](PKey key) {
    if (level != nullptr && !level_allows(*level, key)) return false;
    return &from == &to ? sm::is_member(from, key) : sm::can_talk(from, to, key);
  };
  if (has(PathRecord::kPKey)) {
    return usable(asked_[PathRecord::kPKey]) ? std::optional(asked_[PathRecord::kPKey]) : std::nullopt;
  }
  if (!from.pkeys) return std::nullopt;
  const auto found = std::ranges::find_if(*from.pkeys, usable);
  return found == from.pkeys->end() ? std::nullopt : std::optional(*found);
}

// The routes' SL keeps them free of deadlock, so it comes before the QoS level's. The partition's is only
// a default.
std::optional<Sl> PathFinder::choose_sl(sm::PortIndex from, sm::PortIndex to, PKey pkey,
                                        const config::QosLevel* level) const {
  std::optional<Sl> required = query_.view().required_sl(from, to);
  if (!required && level != nullptr) required = level->sl;
  if (!has(PathRecord::kSl)) return required ? required : query_.context().path_policy.sl_of_partition(pkey);
  const Sl wanted = asked_[PathRecord::kSl];
  return required.value_or(wanted) == wanted ? std::optional(wanted) : std::nullopt;
}

std::optional<Quality> PathFinder::choose_quality(sm::PortIndex from, sm::PortIndex to, sm::PathLimits limits,
                                                  const config::QosLevel* level) const {
  const auto understood = [&](Rate rate) {
    const sm::Subnet& subnet = query_.subnet();
    return wire::understood_rate(wire::understood_rate(rate, subnet[from].info), subnet[to].info);
  };
  std::uint8_t lifetime = query_.context().config.subnet.subnet_timeout;
  if (level != nullptr) {
    limits.mtu = std::min(limits.mtu, level->mtu_limit.value_or(limits.mtu));
    limits.rate = std::min(limits.rate, level->rate_limit.value_or(limits.rate));
    lifetime = level->packet_life.value_or(lifetime);
  }
  const Quality most{limits.mtu, understood(limits.rate), from == to ? std::uint8_t{0} : lifetime};
  // An exact MTU or lifetime lowers the path's, but an exact rate must be the path's own.
  if (bounds_.rate.selector == wire::Selector::kExactly && bounds_.rate.value != most.rate) {
    return std::nullopt;
  }
  std::optional<Quality> best = bounds_.best_within(most);
  if (best && best->rate != most.rate) best->rate = understood(best->rate);
  return best;
}

// These say what the path is for, and rule none out.
void PathFinder::echo_labels(PathRecord& record) const {
  const auto echo = [&](auto... fields) {
    ((has(fields) ? void(record.set(fields, asked_[fields])) : void()), ...);
  };
  echo(PathRecord::kServiceId, PathRecord::kFlowLabel, PathRecord::kHopLimit, PathRecord::kTrafficClass,
       PathRecord::kQosClass);
}

}  // namespace ibsmd::sa
