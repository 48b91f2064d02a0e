#include "sa/selectors.hpp"

namespace ibsmd::sa {
namespace {

using wire::Selector;

// Each gives its argument back if there is nothing below it.
wire::Mtu next_below(wire::Mtu mtu) { return static_cast<wire::Mtu>(std::max(static_cast<int>(mtu) - 1, 1)); }
Rate next_below(Rate rate) { return *wire::rate_of(wire::code_of(Rate(rate.value - 1))); }
std::uint8_t next_below(std::uint8_t lifetime) {
  return static_cast<std::uint8_t>(std::max(lifetime - 1, 0));
}

template <class T>
T lowered(T most, Bound<T> bound) {
  if (bound.selector == Selector::kLess) return std::min(most, next_below(bound.value));
  return bound.selector == Selector::kExactly ? std::min(most, bound.value) : most;
}

}  // namespace

bool Bounds::are_valid() const {
  return (mtu.selector == Selector::kBest || wire::is_valid(mtu.value)) &&
         (rate.selector == Selector::kBest || rate.value != Rate());
}

bool Bounds::admit(const Quality& quality) const {
  return mtu.admits(quality.mtu) && rate.admits(quality.rate) && lifetime.admits(quality.lifetime);
}

std::optional<Quality> Bounds::best_within(Quality most) const {
  const Quality best{lowered(most.mtu, mtu), lowered(most.rate, rate), lowered(most.lifetime, lifetime)};
  return admit(best) ? std::optional(best) : std::nullopt;
}

}  // namespace ibsmd::sa
