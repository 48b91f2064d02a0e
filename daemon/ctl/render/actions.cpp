// What has been done.

#include "daemon/ctl/render/phrases.hpp"

namespace ibsmd::control {
namespace {

std::string outcome_of_sweep(const Json& result) {
  const double problems = number(result, "sweep/problem_count");
  return fmt::format("Sent {}. The subnet {}.\n", sweep_text(result.at("sweep")),
                     problems == 0 ? "is up" : "has " + problems_hint(problems));
}

}  // namespace

std::string command::Drain::render(const Json& result) {
  return fmt::format("{} is drained: no route between hosts uses it.\n", text(result, "target")) +
         outcome_of_sweep(result);
}

std::string command::Undrain::render(const Json& result) {
  return fmt::format("{} is no longer drained, and carries {} between hosts.\n", text(result, "target"),
                     counted(number(result, "routes"), "route", "routes")) +
         outcome_of_sweep(result);
}

std::string command::Sweep::render(const Json& result) { return outcome_of_sweep(result); }

std::string command::Reroute::render(const Json& result) { return outcome_of_sweep(result); }

std::string command::Reload::render(const Json& result) {
  return (text(result, "changed") == "yes" ? "Reloaded.\n" : "Reloaded; no setting has changed.\n") +
         (has(result, "sweep") ? outcome_of_sweep(result) : "");
}

std::string command::Trace::render(const Json& result) {
  if (!has(result, "file")) return "No trace is running.\n";
  const double dropped = number(result, "dropped_packets");
  return fmt::format("The trace in {} {}, with {} in {} bytes{}{}.\n", text(result, "file"),
                     text(result, "running") == "yes" ? "is running" : "has ended",
                     counted(number(result, "packets"), "packet", "packets"), text(result, "bytes"),
                     dropped == 0 ? "" : fmt::format("; {} were left out", dropped),
                     has(result, "ending") ? "; " + text(result, "ending") : "");
}

std::string command::Priority::render(const Json& result) {
  const bool has_changed = text(result, "priority") != text(result, "previous");
  return fmt::format("This SM is {} at priority {}{}.\n", text(result, "role"), text(result, "priority"),
                     has_changed ? ", until it restarts; it was at " + text(result, "previous") : "");
}

std::string command::Handover::render(const Json& result) {
  return fmt::format(
      "{} is master at priority {}, and this SM is standby at priority {}.\n"
      "A restart of either returns it to the priority in its configuration.\n",
      text(result, "master"), text(result, "master_priority"), text(result, "priority"));
}

std::string command::LogLevel::render(const Json& result) {
  const bool has_changed = text(result, "level") != text(result, "previous");
  return fmt::format("The log level is {}{}.\n", text(result, "level"),
                     has_changed ? "; it was " + text(result, "previous") : "");
}

std::string command::CablingAccept::render(const Json& result) {
  std::string lines = "The fabric as it is now is the baseline.\n";
  for (const Json& difference : list(result, "accepted"))
    lines += "Accepted: " + text(difference, "text") + '\n';
  if (const double hosts = number(result, "forgotten_hosts"); hosts != 0)
    lines += fmt::format("Forgotten until seen again: {}.\n", counted(hosts, "absent host", "absent hosts"));
  return lines;
}

std::string command::SimulatePull::render(const Json& result) {
  return fmt::format("Pulled {} at {}.\n", counted(number(result, "cables"), "cable", "cables"),
                     text(result, "target"));
}

std::string command::SimulateRestore::render(const Json& result) {
  return fmt::format("Restored {} at {}.\n", counted(number(result, "cables"), "cable", "cables"),
                     text(result, "target"));
}

std::string command::SimulateErrors::render(const Json& result) {
  return fmt::format("{} has counted the errors.\n", text(result, "target"));
}

std::string command::SimulateTraffic::render(const Json& result) {
  return fmt::format("{} carries that traffic until it is restored.\n", text(result, "target"));
}

}  // namespace ibsmd::control
