// What one SM may see of another's archive.
#pragma once

#include <array>

#include "config/config.hpp"
#include "daemon/ha/archive.hpp"

namespace ibsmd::daemon {

enum class Trust : std::uint8_t {
  kNone,
  kAllButSecrets,  // its keys are right, but every host knows them
  kAll,
};

// What an SM shows when it asks.
struct Credentials {
  Key sm_key;
  Key sa_key;
  std::array<Key, 3> m_keys;  // any one may be the right one

  friend bool operator==(const Credentials&, const Credentials&) = default;
};

// The keys of a subnet whose keys may be changing.
class KeyRing {
 public:
  // A change is announced before it comes into force, and both count until then.
  void announce(const config::Keys& keys) { announced_ = keys; }
  void put_in_force(const config::Keys& keys, const config::Keys& in_file);
  // A standby also heeds the keys that its master was last seen to take. Nothing once it has no master.
  void pair(std::optional<Credentials> accepted) { paired_ = accepted; }

  // To be tried in turn.
  std::vector<Credentials> to_show() const;
  // Changes when those do.
  std::uint32_t revision() const { return revision_; }
  bool knows_sm_key(Key key, bool is_master) const;
  bool has_m_key() const { return in_force_.m_key != Key() || announced_.m_key != Key(); }

  Trust judge(const Credentials& shown) const;
  // For Archive::encode().
  Archive::Censor censor_for(Trust trust) const;

 private:
  config::Keys in_force_;
  config::Keys announced_;
  config::Keys in_file_;
  std::optional<config::Keys> previous_;
  std::optional<Credentials> paired_;
  std::uint32_t revision_ = 0;
};

}  // namespace ibsmd::daemon
