#pragma once

// Big-endian numbers and wire layouts, one after another.

#include <stdexcept>
#include <string>
#include <vector>

#include "vendor/wire/layout.hpp"

namespace ibsmd::daemon {

using ByteString = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

inline std::size_t hash_of(ByteView bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

class Undecodable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What `decode` gives, or an empty value if the bytes make no sense: one bad chunk must not cost the others.
template <class Decode>
auto decoded_or_empty(Decode decode, ByteView bytes) -> decltype(decode(bytes)) {
  try {
    return decode(bytes);
  } catch (const Undecodable&) {
    return {};
  }
}

class ByteWriter {
 public:
  template <class... Values>
  ByteWriter& put(const Values&... values) {
    (put_one(values), ...);
    return *this;
  }
  // After their length.
  template <class Bytes>
  ByteWriter& put_counted(const Bytes& bytes) {
    put(static_cast<std::uint32_t>(bytes.size()));
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    return *this;
  }
  std::size_t size() const { return bytes_.size(); }
  ByteString take() { return std::move(bytes_); }

 private:
  template <class T>
  void put_one(const T& value) {
    if constexpr (std::is_convertible_v<T, ByteView>) {
      bytes_.insert(bytes_.end(), value.begin(), value.end());
    } else if constexpr (requires { T::kSize; }) {
      put_one(value.bytes);
    } else if constexpr (requires { typename T::Raw; }) {
      put_one(value.value);
    } else {
      bytes_.resize(bytes_.size() + sizeof(T));
      wire::store_bits(&bytes_[bytes_.size() - sizeof(T)], {0, sizeof(T) * 8},
                       static_cast<std::uint64_t>(value));
    }
  }

  ByteString bytes_;
};

// Throws Undecodable past the end.
class ByteReader {
 public:
  explicit ByteReader(ByteView bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  ByteView rest() const { return rest_; }

  ByteView take(std::size_t count) {
    if (count > rest_.size()) throw Undecodable("it ends too soon");
    const ByteView taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  ByteView take_counted() { return take(get<std::uint32_t>()); }
  std::string take_text() {
    const ByteView text = take_counted();
    return {text.begin(), text.end()};
  }

  template <class T>
  T get() {
    if constexpr (requires { T::kSize; }) {
      return T::from(take(T::kSize));
    } else if constexpr (requires { typename T::Raw; }) {
      return T(get<typename T::Raw>());
    } else {
      return static_cast<T>(wire::load_bits(take(sizeof(T)).data(), {0, sizeof(T) * 8}));
    }
  }

 private:
  ByteView rest_;
};

}  // namespace ibsmd::daemon
