#include "daemon/records/cabling_report.hpp"

#include <set>

#include "config/file.hpp"
#include "sm/health/link_training.hpp"
#include "sm/wiring/comparison.hpp"
#include "sm/wiring/plan_match.hpp"
#include "vendor/text/encoding.hpp"
#include "vendor/text/phrases.hpp"

namespace ibsmd::daemon {
namespace {

using DifferenceKind = sm::Difference::Kind;

// With since when, and at what cost.
Problem problem_of(const sm::Difference& difference, const sm::Wiring& expected, const sm::Baseline& baseline,
                   CablingReport::Totals& totals) {
  Problem problem{std::string(difference.kind_name()), difference.text, difference.remedy, difference.ends};
  const bool is_missing = difference.kind <= DifferenceKind::kLinkMissing;
  for (const std::uint32_t index : difference.cables) {
    const sm::Wiring::Cable& cable = expected.cables[index];
    // A switch has been missing since its last cable went.
    for (const sm::Wiring::End end : cable.ends)
      problem.since = std::max(problem.since, baseline.gone_since(expected.place(end)));
    if (is_missing && expected.is_trunk(cable)) {
      ++totals.missing_trunks;
      problem.lost_mbps += cable.speed.rate.value;
    } else if (is_missing || difference.kind == DifferenceKind::kHostMissing) {
      ++totals.absent_host_ports;
    }
  }
  totals.missing_mbps += problem.lost_mbps;
  totals.missing_switches += difference.kind == DifferenceKind::kSwitchMissing ? 1 : 0;
  if (problem.since) problem.text += ", since " + text::time_text(*problem.since);
  if (problem.lost_mbps != 0)
    problem.text +=
        fmt::format("; {:g} Gb/s between switches are lost", static_cast<double>(problem.lost_mbps) / 1e3);
  return problem;
}

std::vector<sm::LinkProblem> unexplained_odd_links(const sm::Subnet& subnet, const sm::Baseline& baseline,
                                                   const sm::Wiring& planned) {
  std::vector<sm::LinkProblem> odd = sm::find_odd_links(subnet);
  if (odd.empty()) return odd;
  std::set<sm::Place> stated;
  for (const auto& [ends, speed] : planned.cables) {
    if (speed.rate != Rate() || speed.width != 0)
      stated.insert({planned.place(ends[0]), planned.place(ends[1])});
  }
  std::erase_if(odd, [&](const sm::LinkProblem& link) {
    const auto accepted = baseline.accepted_rates.find(link.one.place);
    return stated.contains(link.one.place) ||
           (accepted != baseline.accepted_rates.end() &&
            subnet[*subnet.find_port(link.one.place)].rate >= accepted->second);
  });
  return odd;
}

}  // namespace

NamedPlan NamedPlan::read(const std::filesystem::path& file) {
  const std::string name = text::printable(file.string());
  return {name, cabling::parse_plan(config::read_bytes(file, {cabling::kMostPlanMebibytes}), name)};
}

CablingReport CablingReport::of(const sm::Subnet& subnet, const sm::Baseline& baseline,
                                const NamedPlan* plan) {
  using enum DifferenceKind;
  const sm::Wiring planned =
      plan != nullptr ? sm::match_plan(plan->cables, plan->name, subnet) : sm::Wiring();
  const sm::Wiring& expected = plan != nullptr ? planned : baseline.wiring;
  CablingReport report{.cables = expected.cables.size(),
                       .odd_links = unexplained_odd_links(subnet, baseline, planned)};
  for (const sm::Difference& difference : sm::compare(expected, subnet)) {
    const DifferenceKind kind = difference.kind;
    const bool has_trunk = std::ranges::any_of(
        difference.cables, [&](std::uint32_t cable) { return expected.is_trunk(expected.cables[cable]); });
    const bool is_miscabled = kind == kSwapped || kind == kMoved || kind == kExtra;
    // A baseline says what has been seen, and not what else may be there, or how fast.
    if (plan == nullptr && (kind == kSlow || (is_miscabled && !has_trunk))) continue;
    Problem problem = problem_of(difference, expected, baseline, report.totals);
    if (kind == kHostMissing || (kind == kLinkMissing && !has_trunk)) {
      report.absent_hosts.push_back(std::move(problem));
      continue;
    }
    if (plan == nullptr) problem.remedy += "; if the change is meant, run `ibsmctl cabling accept`";
    report.totals.miscabled += is_miscabled ? 1 : 0;
    report.differences.push_back(std::move(problem));
  }
  return report;
}

}  // namespace ibsmd::daemon
