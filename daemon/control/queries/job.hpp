#pragma once

#include "daemon/control/snapshot.hpp"
#include "daemon/control/traffic.hpp"

namespace ibsmd::control {

// The part of the fabric that some servers use between them.
struct JobFootprint {
  // Throws Refusal for a name that neither the fabric nor its baseline has.
  static JobFootprint of(const Snapshot& now, const sm::Baseline& baseline, std::string_view hostlist,
                         const std::stop_token& stop);

  std::size_t servers = 0;
  std::set<Guid> adapters;           // present or not
  std::vector<sm::PortIndex> ports;  // theirs that have a link
  Loads loads;
};

// Something that may slow the job down.
struct Cause {
  Problem problem;
  // It only orders causes: from 1 for what stops a job, down to 0.
  double weight = 0;
};

// The worst first.
std::vector<Cause> find_causes(const Snapshot& now, const sm::Baseline& baseline, const JobFootprint& job);

}  // namespace ibsmd::control
