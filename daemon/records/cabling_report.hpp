#pragma once

#include <filesystem>

#include "daemon/problems.hpp"
#include "sm/health/link_problem.hpp"
#include "sm/wiring/baseline.hpp"

namespace ibsmd::daemon {

struct NamedPlan {
  // Throws an exception that names the cause.
  static NamedPlan read(const std::filesystem::path& file);

  std::string name;
  cabling::Plan cables;
};

// How a fabric differs from its plan or, without one, from its baseline.
struct CablingReport {
  struct Totals {
    std::size_t missing_switches = 0;
    std::size_t missing_trunks = 0;
    std::uint64_t missing_mbps = 0;
    std::size_t absent_host_ports = 0;
    std::size_t miscabled = 0;
  };

  // Throws cabling::PlanError.
  static CablingReport of(const sm::Subnet& subnet, const sm::Baseline& baseline, const NamedPlan* plan);

  std::size_t cables = 0;  // that are expected
  std::vector<Problem> differences;
  std::vector<Problem> absent_hosts;
  std::vector<sm::LinkProblem> odd_links;  // that nobody has said are meant
  Totals totals;
};

}  // namespace ibsmd::daemon
