#pragma once

#include <map>

#include "tests/fuzz/targets.hpp"

namespace ibsmd::fuzz {

// By name: the files in inputs/TARGET, which include all that once failed, and the seeds that are made by
// code.
std::map<std::string, std::string> seeds_of(const Target& target);

// The words in a target's seeds, and the numbers at which fields overflow.
Inputs dictionary_of(const Target& target);

}  // namespace ibsmd::fuzz
