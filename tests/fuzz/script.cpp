#include "tests/fuzz/script.hpp"

#include "tests/fuzz/bed.hpp"

namespace ibsmd::fuzz {
namespace {

void store_number(std::span<std::uint8_t> place, std::size_t size, std::uint64_t number) {
  if (place.size() >= size) wire::store_bits(place.data(), {0, size * 8}, number);
}

// One that the fabric has, so that it clashes or matches.
Guid known_guid(std::size_t choice) {
  static const sim::Topology topology = small_fabric();
  const auto node = static_cast<sim::NodeId>(choice / 2 % topology.nodes().size());
  return choice % 2 == 0 ? topology.node(node).ports[topology.endport(node).port].guid
                         : topology.node(node).guid;
}

}  // namespace

std::uint8_t Script::byte() {
  if (rest_.empty()) return 0;
  const char first = rest_.front();
  rest_.remove_prefix(1);
  return static_cast<std::uint8_t>(first);
}

Damage::Damage(Script& script)
    : page(script.byte()),
      offset(script.byte()),
      kind(static_cast<Kind>(script.byte() % static_cast<int>(Kind::kCount))),
      value(script.byte()) {}

void Damage::apply(vendor::Message& message, std::size_t start, std::size_t size) const {
  constexpr std::uint8_t kFirstHeaderPage = 0xE0;
  std::vector<std::uint8_t> bytes(message.bytes().begin(), message.bytes().end());
  const std::size_t at =
      page >= kFirstHeaderPage || size == 0 ? offset % start : start + (page * 256U + offset) % size;
  if (at >= bytes.size()) return;
  const std::span<std::uint8_t> place = std::span(bytes).subspan(at);
  if (kind == Kind::kByte) place[0] = value;
  if (kind == Kind::kBit) place[0] ^= static_cast<std::uint8_t>(1U << value % 8);
  if (kind == Kind::kAdd) place[0] += value;
  if (kind == Kind::kLid) store_number(place, sizeof(Lid), value % 16U + (value >> 4) * 0x1000U);
  if (kind == Kind::kGuid) store_number(place, sizeof(Guid), known_guid(value).value);
  if (kind == Kind::kOnes || kind == Kind::kZeros)
    std::fill_n(place.begin(), std::min<std::size_t>(place.size(), 1 + value % 16),
                kind == Kind::kOnes ? 0xFF : 0);
  // Only RMPP delivers a MAD of another length.
  if (kind == Kind::kLength && message.mad[wire::Mad::kClass] == wire::MadClass::kSubnetAdministration)
    bytes.resize(std::max(at + value * 4U, wire::Mad::kHeaderSize));

  message.mad = wire::Mad::from(bytes);
  message.length = bytes.size();
  message.long_form = bytes.size() > wire::Mad::kSize ? std::move(bytes) : std::vector<std::uint8_t>();
}

Tampering::Tampering(Script& script, std::span<const Subject> subjects) {
  constexpr std::size_t kMostRules = 24;
  while (script.has_more() && rules_.size() < kMostRules)
    rules_.push_back({script.one_of(subjects), script.byte(), script.byte(), script.byte(), Damage(script)});
}

std::size_t Tampering::number_of_sender(const vendor::Message& message) {
  const bool is_directed = message.mad[wire::Mad::kClass] == wire::MadClass::kSubnetDirected;
  const std::pair sender(message.address.lid,
                         is_directed ? message.mad[wire::Smp::kInitialPath] : wire::Bytes<64>());
  const std::size_t index = std::ranges::find(senders_, sender) - senders_.begin();
  if (index == senders_.size()) senders_.push_back(sender);
  return index + 1;
}

bool Tampering::operator()(vendor::Message& message) {
  // Small ranges, so that most rules match something.
  constexpr unsigned kSenders = 16;
  constexpr unsigned kMostSpared = 16;
  constexpr unsigned kMostCounted = 4;
  if (message.timed_out) return true;
  const wire::Mad sound = message.mad;
  const std::size_t sender = number_of_sender(message);
  for (Rule& rule : rules_) {
    const auto [mad_class, attribute, size] = rule.subject;
    if (sound[wire::Mad::kClass] != mad_class || sound[wire::Mad::kAttribute] != attribute) continue;
    if (rule.sender % kSenders != 0 && rule.sender % kSenders != sender % kSenders) continue;
    if (rule.matches++ < rule.spared % kMostSpared) continue;
    const std::size_t count = rule.count % kMostCounted;
    if (count != 0 && rule.matches > rule.spared % kMostSpared + count) continue;
    if (rule.damage.kind == Damage::Kind::kNone) return false;
    const std::size_t start = mad_class == wire::MadClass::kSubnetAdministration
                                  ? wire::Sa::kHeaderSize
                                  : wire::BitRange(wire::Smp::kData).offset / 8;
    rule.damage.apply(message, start, size != 0 ? size : std::max(message.length, start) - start);
  }
  return true;
}

}  // namespace ibsmd::fuzz
