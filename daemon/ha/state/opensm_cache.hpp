#pragma once

// The files that OpenSM keeps between runs.

#include <string_view>

#include "sm/lid/lid_assignment.hpp"
#include "sm/policy/m_keys.hpp"

namespace ibsmd::daemon {

template <class Contents>
struct Imported {
  Contents contents;
  std::vector<std::size_t> bad_lines;  // left out
};

Imported<sm::GuidToLid> parse_guid2lid(std::string_view text);
// By port GUID, without the keys that are zero.
using PortKeys = std::map<Guid, Key>;
Imported<PortKeys> parse_guid2mkey(std::string_view text);
// The port GUID at the far end of each cable.
using Neighbours = std::map<sm::KeyHolder, Guid>;
Imported<Neighbours> parse_neighbors(std::string_view text);

// The commonest keys are tried on every port. Any other, and a key of one port among many, only where it
// belongs.
sm::KnownMKeys sort_imported_keys(const PortKeys& keys, const Neighbours& neighbours);

}  // namespace ibsmd::daemon
