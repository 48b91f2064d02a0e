// The contract of the programmers, each of which keeps one kind of table.
//
// Invalidate: Subnet::reincarnate() makes every one of them forget what a node was given.
// Program: each sends the difference between what it remembers and what is wanted.
// Audit: each says what a switch should be found to hold, and the Audit reads that back.
#pragma once

#include <functional>
#include <variant>

#include "sm/subnet/subnet.hpp"

namespace ibsmd::sm {

// What a programmer remembers of each node, or each port, for as long as the node's incarnation lasts.
template <class Index, class Record>
class PerIncarnation {
 public:
  explicit PerIncarnation(const Subnet& subnet) : subnet_(subnet) {}

  // Null if nothing is remembered.
  const Record* find(Index at) const {
    const bool is_current = at.value < slots_.size() && slots_[at.value].incarnation == incarnation_of(at);
    return is_current ? &slots_[at.value].record : nullptr;
  }
  // A blank one if nothing is remembered. Only a discovery ends the life of the reference.
  Record& operator[](Index at) {
    slots_.resize(slot_count(at));
    if (find(at) == nullptr) slots_[at.value] = {incarnation_of(at)};
    return slots_[at.value].record;
  }
  void invalidate(Index at) {
    if (at.value < slots_.size()) slots_[at.value] = {};
  }

 private:
  struct Slot {
    std::optional<std::uint32_t> incarnation;
    Record record;
  };

  std::uint32_t incarnation_of(NodeIndex node) const { return subnet_[node].incarnation; }
  std::uint32_t incarnation_of(PortIndex port) const { return subnet_.node_of(port).incarnation; }
  std::size_t slot_count(NodeIndex /*node*/) const { return subnet_.node_slots(); }
  std::size_t slot_count(PortIndex /*port*/) const { return subnet_.port_slots(); }

  const Subnet& subnet_;
  std::vector<Slot> slots_;
};

// For that which is either done or not.
template <class Index>
class DoneThisIncarnation {
 public:
  explicit DoneThisIncarnation(const Subnet& subnet) : marks_(subnet) {}

  bool contains(Index at) const { return marks_.find(at) != nullptr; }
  void insert(Index at) { marks_[at] = {}; }
  void invalidate(Index at) { marks_.invalidate(at); }

 private:
  PerIncarnation<Index, std::monostate> marks_;
};

// A table as it should read back.
struct ExpectedTable {
  std::string name;  // as seen from the switch that is being audited
  PortIndex port;
  wire::AttributeId attribute;
  std::size_t blocks = 0;
  std::function<std::uint32_t(std::size_t block)> modifier_of;
  std::function<bool(std::size_t block, const wire::SmpData& reply)> is_sound;
};

class Audited {
 public:
  virtual ~Audited() = default;

  // Those of a switch, and of the hosts on it.
  virtual std::vector<ExpectedTable> expected_at(NodeIndex node) const = 0;
};

}  // namespace ibsmd::sm
