#include "sm/subnet/pkeys.hpp"

namespace ibsmd::sm {
namespace {

bool holds(const Port& port, PKey key) {
  return port.pkeys && partition_of(key) != PKey() &&
         std::ranges::find(*port.pkeys, key) != port.pkeys->end();
}

}  // namespace

bool is_full_member(const Port& port, PKey key) { return holds(port, as_full_member(key)); }

bool is_member(const Port& port, PKey key) {
  return is_full_member(port, key) || holds(port, partition_of(key));
}

bool has_left(const Port& port, PKey key) {
  return port.pkeys && partition_of(key) != PKey() && !is_member(port, key);
}

bool can_talk(const Port& one, const Port& other, PKey key) {
  return is_full_member(one, key) ? is_member(other, key) : is_member(one, key) && is_full_member(other, key);
}

std::optional<PKey> common_pkey(const Port& one, const Port& other) {
  if (!one.pkeys) return std::nullopt;
  const auto found = std::ranges::find_if(*one.pkeys, [&](PKey key) { return can_talk(one, other, key); });
  return found == one.pkeys->end() ? std::nullopt : std::optional(*found);
}

}  // namespace ibsmd::sm
