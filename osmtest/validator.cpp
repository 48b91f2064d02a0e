#include "osmtest/validator.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "osmtest/flows.hpp"

namespace ibsmd::osmtest {
namespace {

constexpr auto kFlows = std::to_array<Flow>({
    {"fabric", "Links are Active, LIDs unique, and all name one master", check_fabric},
    {"class-info", "The SA describes itself", check_class_info},
    {"sm-info", "The master's SMInfoRecord", check_sm_info},
    {"nodes", "NodeRecords, and what partitions must hide", check_nodes},
    {"ports", "PortInfoRecords", check_ports},
    {"links", "LinkRecords", check_links},
    {"switches", "SwitchInfoRecords and LFTRecords", check_switches},
    {"pkeys", "PKeyTableRecords, for the trusted alone", check_pkeys},
    {"paths", "PathRecords, followed through the switches", check_paths},
    {"ipoib-path", "IPoIB's path query", replay_ipoib_path},
    {"rdma-cm", "Route resolution for rping, dapltest and NFS over RDMA", replay_rdma_cm},
    {"ipoib-broadcast", "IPoIB's join of its broadcast group", replay_ipoib_broadcast, true},
    {"ipoib-groups", "IPoIB's joins of IPv4 and IPv6 groups", replay_ipoib_groups, true},
    {"multicast", "The switches' tables, as hosts join and leave a new group", check_multicast, true},
    {"services", "Registration, search, deletion and leases", check_services, true},
    {"events", "Reports, to a subscriber, of a new group's life", check_events, true},
});

std::string_view outcome_text(Outcome outcome) {
  constexpr std::array<std::string_view, 4> kWords{"pass", "fail", "skip", "interrupted"};
  return kWords.at(static_cast<std::size_t>(outcome));
}

Result attempt(std::string_view flow, const std::function<std::string()>& work) {
  try {
    return {flow, Outcome::kPassed, work()};
  } catch (const Failure& failure) {
    return {flow, Outcome::kFailed, failure.what()};
  } catch (const Skip& skip) {
    return {flow, Outcome::kSkipped, skip.what()};
  } catch (const Interruption&) {
    return {flow, Outcome::kInterrupted, "stopped by a signal"};
  }
}

Result run_flow(Trial& trial, const Flow& flow) {
  Result result = attempt(flow.name, [&] { return flow.run(trial); });
  if (const std::vector<std::string> remaining = trial.sa.clean_up(); !remaining.empty()) {
    if (result.outcome != Outcome::kInterrupted) result.outcome = Outcome::kFailed;
    result.detail += fmt::format("; could not remove {}", fmt::join(remaining, ", "));
  }
  return result;
}

}  // namespace

std::span<const Flow> all_flows() { return kFlows; }

std::vector<Result> validate(const Surroundings& surroundings, const Options& options,
                             std::span<const Flow> flows,
                             const std::function<void(const Result&)>& on_result) {
  Session session(surroundings, options);
  std::optional<Trial> trial;
  const Result discovery = attempt({}, [&] { return trial.emplace(session, options).self().name(); });

  std::vector<Result> results;
  for (const Flow& flow : flows) {
    results.push_back(trial ? run_flow(*trial, flow)
                            : Result{flow.name, discovery.outcome, discovery.detail});
    on_result(results.back());
    if (results.back().outcome == Outcome::kInterrupted) break;
  }
  return results;
}

bool succeeded(std::span<const Result> results) {
  return std::ranges::all_of(results, [](const Result& result) {
    return result.outcome == Outcome::kPassed || result.outcome == Outcome::kSkipped;
  });
}

std::string to_line(const Result& result) {
  return fmt::format("{}  {:<15}  {}", outcome_text(result.outcome), result.flow, result.detail);
}

std::string to_json(std::span<const Result> results, std::uint64_t seed) {
  namespace json = boost::json;
  json::array flows;
  for (const Result& result : results) {
    flows.push_back(json::object{
        {"name", result.flow}, {"outcome", outcome_text(result.outcome)}, {"detail", result.detail}});
  }
  return json::serialize(json::object{{"ok", succeeded(results)}, {"seed", seed}, {"flows", flows}});
}

}  // namespace ibsmd::osmtest
