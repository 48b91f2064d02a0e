#pragma once

#include "osmtest/session.hpp"

namespace ibsmd::osmtest {

struct Trial;

struct Flow {
  std::string_view name;
  std::string_view purpose;
  std::string (*run)(Trial&) = nullptr;
  bool changes_state = false;
};

// In the order in which they run.
std::span<const Flow> all_flows();

enum class Outcome : std::uint8_t { kPassed, kFailed, kSkipped, kInterrupted };

struct Result {
  std::string_view flow;
  Outcome outcome = Outcome::kPassed;
  std::string detail;
};

// Discovers the fabric, then runs the flows, removing after each what it has created. There is one result
// for each flow, up to an interruption; `on_result` sees each as soon as it is known.
std::vector<Result> validate(const Surroundings& surroundings, const Options& options,
                             std::span<const Flow> flows,
                             const std::function<void(const Result&)>& on_result);

// None has failed or been interrupted.
bool succeeded(std::span<const Result> results);
std::string to_line(const Result& result);
std::string to_json(std::span<const Result> results, std::uint64_t seed);

}  // namespace ibsmd::osmtest
