#pragma once

// A request may bound an MTU, a rate and a packet lifetime. Paths and groups share the rules.

#include <optional>

#include "vendor/wire/sa_records.hpp"

namespace ibsmd::sa {

template <class T>
struct Bound {
  wire::Selector selector = wire::Selector::kBest;
  T value{};

  bool admits(T actual) const {
    switch (selector) {
      case wire::Selector::kGreater:
        return actual > value;
      case wire::Selector::kLess:
        return actual < value;
      case wire::Selector::kExactly:
        return actual == value;
      default:
        return true;
    }
  }
};

// What a path or a group offers.
struct Quality {
  wire::Mtu mtu{};
  Rate rate;
  std::uint8_t lifetime = 0;

  template <class Record>
  static Quality of(const Record& record) {
    return {record[Record::kMtu], wire::rate_of(record[Record::kRate]).value_or(Rate()),
            record[Record::kLifetime]};
  }

  template <class Record>
  void write_to(Record& record) const {
    record.set(Record::kMtuSelector, wire::Selector::kExactly).set(Record::kMtu, mtu);
    record.set(Record::kRateSelector, wire::Selector::kExactly).set(Record::kRate, wire::code_of(rate));
    record.set(Record::kLifetimeSelector, wire::Selector::kExactly).set(Record::kLifetime, lifetime);
  }
};

struct Bounds {
  Bound<wire::Mtu> mtu;
  Bound<Rate> rate;  // zero for a code that does not exist
  Bound<std::uint8_t> lifetime;

  // A bound counts only if both its selector and its value are in the mask.
  template <class Record>
  static Bounds of(const Record& asked, wire::ComponentMask mask) {
    const auto selector = [&](auto selector_field, auto value_field) {
      const wire::ComponentMask both = wire::mask_of(selector_field, value_field);
      return (mask & both) == both ? asked[selector_field] : wire::Selector::kBest;
    };
    const Quality values = Quality::of(asked);
    return {{selector(Record::kMtuSelector, Record::kMtu), values.mtu},
            {selector(Record::kRateSelector, Record::kRate), values.rate},
            {selector(Record::kLifetimeSelector, Record::kLifetime), values.lifetime}};
  }

  bool are_valid() const;
  bool admit(const Quality& quality) const;
  // The best that they admit and that does not exceed `most`.
  std::optional<Quality> best_within(Quality most) const;
};

}  // namespace ibsmd::sa
