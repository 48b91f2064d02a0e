#pragma once

// The files that OpenSM keeps between runs.

#include <string_view>

#include "sm/lid/lid_assignment.hpp"

namespace ibsmd::daemon {

template <class Contents>
struct Imported {
  Contents contents;
  std::vector<std::size_t> bad_lines;  // left out
};

Imported<sm::GuidToLid> parse_guid2lid(std::string_view text);
// The distinct keys other than zero, the commonest first.
Imported<std::vector<Key>> parse_guid2mkey(std::string_view text);

}  // namespace ibsmd::daemon
