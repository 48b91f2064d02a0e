#pragma once

#include <map>
#include <vector>

#include "config/config.hpp"

namespace ibsmd::sm {

// The M_Key that a port is to hold.
Key m_key_of(const config::Keys& keys, Guid port);

// Whose key is sought: the endport of this GUID if `beyond` is 0, and otherwise whatever is cabled to that
// port of its node.
struct KeyHolder {
  Guid endport;
  PortNumber beyond = 0;

  friend auto operator<=>(const KeyHolder&, const KeyHolder&) = default;
};

// Every M_Key but zero that a port may hold. In the lists the newest is first.
struct KnownMKeys {
  // Each costs a timeout wherever a node is silent.
  static constexpr std::size_t kMostInList = 8;

  std::vector<Key> shared;            // by all ports
  std::vector<Key> seeds;             // from which each port's own was made; these are never sent to a port
  std::map<KeyHolder, Key> imported;  // that another SM gave to single ports

  bool empty() const { return shared.empty() && seeds.empty() && imported.empty(); }
  // None of these tells a port the key of another that has one of its own.
  std::vector<Key> candidates(KeyHolder holder) const;
  // Whether an SMP with this key may command the SM on `own_port`.
  bool admits(Key key, Guid own_port, const config::Keys& in_force) const;
};

}  // namespace ibsmd::sm
