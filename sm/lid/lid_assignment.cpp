#include "sm/lid/lid_assignment.hpp"

#include <set>
#include <tuple>

namespace ibsmd::sm {
namespace {

class Assignment {
 public:
  Assignment(Subnet& subnet, std::uint8_t lmc, std::size_t capacity)
      : subnet_(subnet), lmc_(lmc), taken_(capacity), waiting_(subnet.endports()) {}

  const std::vector<PortIndex>& waiting() const { return waiting_; }

  // Gives each waiting port the LID that `choose` names for it, if that is valid and free.
  template <class Choose>
  void offer(Choose choose) {
    std::erase_if(waiting_, [&](PortIndex port) {
      const Lid lid = choose(subnet_[port]);
      const bool is_granted = fits(lid.value, size_of(port), taken_);
      subnet_[port].lid = is_granted ? lid : Lid();
      if (is_granted) std::fill_n(taken_.begin() + lid.value, size_of(port), true);
      return is_granted;
    });
  }

  void offer_lowest_free(const GuidToLid& reserved) {
    std::vector<bool> avoided = avoiding(reserved);
    std::array<std::size_t, 2> next{1, std::size_t{1} << lmc_};  // for one LID, and for a range
    offer([&](const Port& port) {
      const std::size_t size = size_of(subnet_.port_at(port.node, port.number));
      std::size_t& at = next[size > 1 ? 1 : 0];
      while (at < avoided.size() && !fits(at, size, avoided)) at += size;
      if (at >= avoided.size()) return Lid();
      std::fill_n(avoided.begin() + static_cast<std::ptrdiff_t>(at), size, true);
      return lid_at(at);
    });
  }

  // Gives each virtual port that still needs a LID the one that `choose` names. False if any is left without.
  template <class Choose>
  bool offer_to_virtual_ports(Choose choose) {
    bool are_served = true;
    for (auto& [physical, ports] : subnet_.virtual_ports()) {
      for (VirtualPort& port : ports) {
        if (served_.contains(&port)) continue;
        const Lid lid = port.needs_lid() ? choose(port) : Lid();
        port.lid = fits(lid.value, 1, taken_) ? lid : Lid();
        are_served &= !port.needs_lid() || port.lid != Lid();
        if (port.lid == Lid()) continue;
        taken_[lid.value] = true;
        served_.insert(&port);
      }
    }
    return are_served;
  }

  // They come and go, so none is in the book, and none takes a LID that is.
  void serve_virtual_ports(const GuidToLid& reserved) {
    if (subnet_.virtual_ports().empty()) return;
    std::vector<bool> avoided = avoiding(reserved);
    std::size_t next = 1;
    offer_to_virtual_ports([&](const VirtualPort&) {
      while (next < avoided.size() && avoided[next]) ++next;
      return next < avoided.size() ? lid_at(next++) : Lid();
    });
  }

  // The SM's own port first: nothing works without it. Then hosts by leaf and port, so that a leaf's hosts
  // share a block of the forwarding tables, whatever the order of discovery.
  void sort_by_cabling() {
    const auto position = [this](PortIndex port) {
      const PortIndex facing = subnet_[port].linked() ? subnet_[port].peer : port;
      return std::tuple(port != subnet_.local_port(), subnet_.node_of(port).is_switch(),
                        subnet_.node_of(facing).guid(), subnet_[facing].number);
    };
    std::vector<std::pair<decltype(position(kNoPort)), PortIndex>> sorted;
    sorted.reserve(waiting_.size());
    for (const PortIndex port : waiting_) sorted.emplace_back(position(port), port);
    std::ranges::sort(sorted);
    std::ranges::transform(sorted, waiting_.begin(), [](const auto& entry) { return entry.second; });
  }

 private:
  std::vector<bool> avoiding(const GuidToLid& reserved) const {
    std::vector<bool> avoided = taken_;
    for (const auto& [guid, lid] : reserved) {
      // The table does not say whether an absent port had a range.
      const bool may_be_range = lid.value % (1U << lmc_) == 0 && !subnet_.find_endport(guid);
      const std::size_t end =
          std::min<std::size_t>(lid.value + (may_be_range ? 1U << lmc_ : 1), avoided.size());
      for (std::size_t at = lid.value; at < end; ++at) avoided[at] = true;
    }
    return avoided;
  }

  std::size_t size_of(PortIndex port) const { return subnet_.node_of(port).is_switch() ? 1 : 1U << lmc_; }

  static bool fits(std::size_t base, std::size_t size, const std::vector<bool>& used) {
    if (base == 0 || base % size != 0 || base + size > used.size()) return false;
    const auto first = used.begin() + static_cast<std::ptrdiff_t>(base);
    return std::none_of(first, first + static_cast<std::ptrdiff_t>(size), std::identity());
  }

  Subnet& subnet_;
  std::uint8_t lmc_;
  std::vector<bool> taken_;
  std::vector<PortIndex> waiting_;
  std::set<const VirtualPort*> served_;
};

bool update_guid_to_lid(const Subnet& subnet, const std::vector<PortIndex>& ports, GuidToLid& guid_to_lid) {
  std::vector<Guid> owner(kFirstMulticastLid.value);
  bool changed = false;
  for (const PortIndex index : ports) {
    const Port& port = subnet[index];
    if (port.lid == Lid()) continue;
    owner[port.lid.value] = port.guid;
    changed |= std::exchange(guid_to_lid[port.guid], port.lid) != port.lid;
  }
  const auto is_outdated = [&](const auto& entry) {
    return !is_unicast(entry.second) ||
           (owner[entry.second.value] != Guid() && owner[entry.second.value] != entry.first);
  };
  return std::erase_if(guid_to_lid, is_outdated) > 0 || changed;
}

}  // namespace

LidOutcome assign_lids(Subnet& subnet, GuidToLid& guid_to_lid, std::uint8_t lmc, bool renumber) {
  Assignment assignment(subnet, lmc, subnet.lid_capacity());
  assignment.offer([](const Port& port) { return port.lid; });
  const bool are_guests_served =
      assignment.offer_to_virtual_ports([](const VirtualPort& port) { return port.lid; });
  if (assignment.waiting().empty() && are_guests_served) return {};

  assignment.sort_by_cabling();
  const std::vector<PortIndex> newcomers = assignment.waiting();
  if (!renumber) {
    const auto held = [](const Port& port) { return port.info[wire::PortInfo::kLid]; };
    const auto booked = [&](const Port& port) {
      const auto entry = guid_to_lid.find(port.guid);
      return entry == guid_to_lid.end() ? Lid() : entry->second;
    };
    assignment.offer([&](const Port& port) { return held(port) == booked(port) ? held(port) : Lid(); });
    assignment.offer(held);
    assignment.offer_to_virtual_ports(
        [](const VirtualPort& port) { return port.info[wire::VPortInfo::kLid]; });
    assignment.offer(booked);
    assignment.offer_lowest_free(guid_to_lid);
  }
  assignment.offer_lowest_free({});
  assignment.serve_virtual_ports(guid_to_lid);

  return {update_guid_to_lid(subnet, newcomers, guid_to_lid), assignment.waiting()};
}

}  // namespace ibsmd::sm
