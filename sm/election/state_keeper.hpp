#pragma once

#include <string>
#include <vector>

#include "sm/subnet/former_view.hpp"
#include "vendor/smp.hpp"
#include "vendor/task.hpp"
#include "vendor/wire/attributes.hpp"

namespace ibsmd::sm {

// The payload of an SMInfo SMP between two ibsmds. Other SMs ignore what follows SMInfo, and leave it zero.
struct MarkedSmInfo : wire::Layout<MarkedSmInfo, wire::SmpData::kSize> {
  static constexpr std::uint32_t kIbsmd = 0x6962'736D;

  static constexpr Field<wire::SmInfo, 0, wire::SmInfo::kSize> kInfo{};
  static constexpr Field<std::uint32_t, 24> kMark{};
  static constexpr Field<std::uint32_t, 28> kEdition{};  // in a reply; see StateKeeper::edition()

  bool is_marked() const { return (*this)[kMark] == kIbsmd; }
};

// Another ibsmd that has our SM_Key.
struct Sibling {
  Guid guid;
  std::string name;
  vendor::SmpTarget target;
  std::uint32_t edition = 0;
};

// What the election needs of whoever keeps the subnet's settings and state.
class StateKeeper {
 public:
  virtual ~StateKeeper() = default;

  // Changes whenever this SM may have something that the others lack.
  virtual std::uint32_t edition() const = 0;
  // Takes in whatever those have and we lack.
  virtual vendor::Task<> catch_up_with(std::vector<Sibling> siblings) = 0;
  // The other side of that. Both are marked; `m_key` is the one in the request's header.
  virtual wire::SmpData answer_sibling(const wire::SmpData& request, Key m_key) = 0;

  // Nothing unless there is a recent one. It is given only once.
  virtual std::optional<FormerView> take_former_view() = 0;

  // The master, or the SM that has handed over, has shown whether it bears the mark.
  virtual void note_master(bool is_ibsmd) = 0;

  // The one in force, or one that is taking its place or has just given way to it.
  virtual bool knows_sm_key(Key key) const = 0;
  // False if that ibsmd lacks a key that it would need as master.
  virtual bool has_our_keys(Guid sibling) const = 0;
  // Whether the SM at this LID has a copy of our state.
  virtual bool is_mirrored_by(Lid peer) const = 0;
  // Whether an ibsmd has kept tenants apart on this subnet.
  virtual bool is_partitioned() const = 0;
};

}  // namespace ibsmd::sm
