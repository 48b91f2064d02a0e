#pragma once

// An input as a list of choices. Random bytes would hardly ever be a MAD that gets past the first check, so
// the targets for MADs take sound ones, and the input says which, and how to damage them.

#include <string>

#include "vendor/port.hpp"

namespace ibsmd::fuzz {

class Script {
 public:
  explicit Script(std::string_view input) : rest_(input) {}

  bool has_more() const { return !rest_.empty(); }
  std::string_view rest() const { return rest_; }
  // Zero, past the end.
  std::uint8_t byte();
  const auto& one_of(const auto& choices) { return choices[byte() % std::size(choices)]; }

 private:
  std::string_view rest_;
};

// For seeds: a byte for each choice.
template <class... Choices>
std::string script_of(Choices... choices) {
  return {static_cast<char>(choices)...};
}

// One change to a MAD. It takes four choices: two for the place, the kind, and the value.
struct Damage {
  enum class Kind : std::uint8_t { kNone, kByte, kBit, kAdd, kLid, kGuid, kOnes, kZeros, kLength, kCount };

  explicit Damage(Script& script);
  // Most places lie among the `size` bytes from `start`, and the rest in the headers before them.
  void apply(vendor::Message& message, std::size_t start, std::size_t size) const;

  std::uint8_t page;
  std::uint8_t offset;
  Kind kind;
  std::uint8_t value;
};

// Damage to some of the MADs that a daemon receives. It takes four choices, and then those of the damage.
class Tampering {
 public:
  struct Subject {
    wire::MadClass mad_class;
    wire::AttributeId attribute;
    std::size_t size;  // of the attribute; zero for all that the MAD has
  };

  // Takes the rest of the script.
  Tampering(Script& script, std::span<const Subject> subjects);
  // False if the MAD is lost.
  bool operator()(vendor::Message& message);

 private:
  struct Rule {
    Subject subject;
    std::uint8_t sender;  // in the order in which they are first heard, from 1; zero for any
    std::uint8_t spared;  // how many matches come first
    std::uint8_t count;   // zero for all the rest
    Damage damage;        // with none, it drops them
    std::size_t matches = 0;
  };

  std::size_t number_of_sender(const vendor::Message& message);

  std::vector<Rule> rules_;
  std::vector<std::pair<Lid, wire::Bytes<64>>> senders_;
};

}  // namespace ibsmd::fuzz
