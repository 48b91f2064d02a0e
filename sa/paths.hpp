#pragma once

#include "sa/query.hpp"
#include "sa/selectors.hpp"

namespace ibsmd::sa {

struct PathEnd {
  sm::PortIndex port;
  Guid guid;  // the base GUID, or the alias that was asked for
  Lid first_lid;
  std::size_t lid_count = 1;
  std::optional<Gid> beyond;  // in another subnet, to which this port routes
};

// Makes the paths that a PathRecord or a MultiPathRecord asks for.
class PathFinder {
 public:
  // `asked` and `mask` are in a PathRecord's terms; its addresses are the caller's business.
  PathFinder(const Query& query, const wire::PathRecord& asked, wire::ComponentMask mask);

  // Why the request is wrong in itself, if it is.
  wire::Status fault() const;
  const Bounds& bounds() const { return bounds_; }

  // With all of the port's LIDs.
  PathEnd end_at(sm::PortIndex port) const;
  std::optional<PathEnd> end_at(Gid gid) const;
  // The same, or the router that leads to it.
  std::optional<PathEnd> end_towards(Gid gid) const;

  // Two ends have a path for each pair of their LIDs, numbered so that the first ones share no LID.
  // Nothing if that path does not exist, is not what was asked for, or is not the sender's to know.
  std::optional<wire::PathRecord> path(const PathEnd& from, const PathEnd& to, std::size_t number) const;

 private:
  template <class Field>
  bool has(Field field) const {
    return (mask_ & wire::mask_of(field)) != 0;
  }

  template <class Field>
  auto given(Field field) const {
    return has(field) ? std::optional(asked_[field]) : std::nullopt;
  }

  // In these, a null level is no QoS policy.
  const config::QosLevel* level_for(sm::PortIndex from, sm::PortIndex to) const;
  std::optional<PKey> choose_pkey(const sm::Port& from, const sm::Port& to,
                                  const config::QosLevel* level) const;
  std::optional<Sl> choose_sl(sm::PortIndex from, sm::PortIndex to, PKey pkey,
                              const config::QosLevel* level) const;
  std::optional<Quality> choose_quality(sm::PortIndex from, sm::PortIndex to, sm::PathLimits limits,
                                        const config::QosLevel* level) const;
  void echo_labels(wire::PathRecord& record) const;

  const Query& query_;
  wire::PathRecord asked_;
  wire::ComponentMask mask_;
  Bounds bounds_;
};

}  // namespace ibsmd::sa
