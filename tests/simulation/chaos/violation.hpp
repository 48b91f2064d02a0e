#pragma once

#include <stdexcept>

#include "tests/support/judge.hpp"

namespace ibsmd::chaos {

// A promise of the daemon's that a run has seen broken.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(const support::Verdict& verdict) {
  if (!verdict) throw Violation(verdict.failure);
}

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> otherwise, Arguments&&... arguments) {
  if (!holds) throw Violation(fmt::format(otherwise, std::forward<Arguments>(arguments)...));
}

}  // namespace ibsmd::chaos
