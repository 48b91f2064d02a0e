#pragma once

// How a flow ends early.

#include <stdexcept>

#include <fmt/core.h>

namespace ibsmd::osmtest {

// The SM, or the fabric, is at fault.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The flow cannot be judged from here.
struct Skip : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Interruption : std::runtime_error {
  Interruption() : std::runtime_error("interrupted") {}
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!holds) fail(otherwise, std::forward<Args>(args)...);
}

}  // namespace ibsmd::osmtest
