#include "sa/refused_joins.hpp"

#include <tuple>

#include <fmt/format.h>

#include "sa/group_keeper.hpp"
#include "sa/limits.hpp"
#include "sa/mgid.hpp"
#include "sa/solicited_nodes.hpp"

namespace ibsmd::sa {
namespace {

using Cause = RefusedJoin::Cause;
using wire::McMemberRecord;

constexpr std::chrono::seconds kRefusalReviewInterval{5};
// Linux's IPoIB tries a join again within 16 s. Registering again disturbs all of a host's groups, so it is
// kept for those that have given up.
constexpr std::chrono::seconds kLongestJoinBackoff{20};
// A host that has not asked for this long may no longer want the group.
constexpr std::chrono::minutes kRefusalLife{5};

std::string mtu_with_code(wire::Mtu mtu) {
  const auto code = static_cast<unsigned>(mtu);
  return is_valid(mtu) ? fmt::format("{} bytes (MTU code {})", bytes_of(mtu), code)
                       : fmt::format("MTU code {}", code);
}

std::string rate_with_code(RateCode code) {
  const std::optional<Rate> rate = wire::rate_of(code);
  const auto number = static_cast<unsigned>(code);
  return rate ? fmt::format("{:g} Gb/s (rate code {})", rate->value / 1000.0, number)
              : fmt::format("rate code {}", number);
}

std::string_view words_for(wire::Selector selector) {
  if (selector == wire::Selector::kGreater) return "more than ";
  return selector == wire::Selector::kLess ? "less than " : "";
}

// The first field in which they differ.
std::string describe_mismatch(const RefusedJoin& refusal) {
  const McMemberRecord& asked = refusal.asked;
  const McMemberRecord& group = refusal.parameters;
  const Bounds bounds = Bounds::of(asked, refusal.mask);
  if (!bounds.mtu.admits(group[McMemberRecord::kMtu])) {
    return fmt::format("has {}, but the join asks for {}{}", mtu_with_code(group[McMemberRecord::kMtu]),
                       words_for(bounds.mtu.selector), mtu_with_code(asked[McMemberRecord::kMtu]));
  }
  if (!bounds.rate.admits(Quality::of(group).rate)) {
    return fmt::format("has {}, but the join asks for {}{}", rate_with_code(group[McMemberRecord::kRate]),
                       words_for(bounds.rate.selector), rate_with_code(asked[McMemberRecord::kRate]));
  }
  std::string text;
  const auto compare = [&](std::string_view name, auto field, std::uint64_t bits = ~std::uint64_t{0}) {
    const std::uint64_t ours = wire::load_bits(group.bytes.data(), field);
    const std::uint64_t theirs = wire::load_bits(asked.bytes.data(), field);
    if (text.empty() && (refusal.mask & wire::mask_of(field)) != 0 && ((ours ^ theirs) & bits) != 0)
      text = fmt::format("has {} {:#x}, but the join asks for {:#x}", name, ours, theirs);
  };
  compare("P_Key", McMemberRecord::kPKey, partition_of(kDefaultPKey).value);
  compare("Q_Key", McMemberRecord::kQKey);
  compare("SL", McMemberRecord::kSl);
  compare("TClass", McMemberRecord::kTrafficClass);
  compare("FlowLabel", McMemberRecord::kFlowLabel);
  compare("HopLimit", McMemberRecord::kHopLimit);
  compare("scope", McMemberRecord::kScope);
  return text.empty() ? "is asked for with an MTU or rate code that does not exist" : text;
}

// All that a description depends on.
using Likeness = std::tuple<Cause, Gid, wire::Mtu, Rate, std::string_view, wire::ComponentMask,
                            decltype(McMemberRecord::bytes)>;

Likeness likeness_of(const RefusedJoin& refusal, const Quality& port) {
  const bool names_group = refusal.cause != Cause::kNoMlid && refusal.cause != Cause::kQuota;
  const McMemberRecord asked =
      McMemberRecord(refusal.asked).set(McMemberRecord::kMgid, {}).set(McMemberRecord::kPortGid, {});
  return {
      refusal.cause, names_group ? refusal.model : Gid(), port.mtu, port.rate, refusal.reason, refusal.mask,
      asked.bytes};
}

std::string remedy_for_unfit_port(Cause cause, const sm::multicast::Group& model, const Quality& port) {
  const bool is_rate = cause == Cause::kRate;
  const std::string_view repair =
      is_rate ? "give the host a faster link" : "use an adapter and switch with a larger MTU";
  const std::string most = is_rate ? rate_with_code(wire::code_of(port.rate)) : mtu_with_code(port.mtu);
  if (model.permanent) {
    return fmt::format("lower the {} of that group in partition {} to {} or less and reload, or {}",
                       is_rate ? "rate" : "mtu", partition_of(model.pkey()), most, repair);
  }
  return fmt::format("have the group's creator ask for {} or less, or {}", most, repair);
}

}  // namespace

Quality quality_of_port(const sm::Subnet& subnet, const sm::Port& port, const config::Config& config) {
  wire::Mtu mtu = port.info[wire::PortInfo::kMtuCap];
  if (port.linked()) mtu = std::min(mtu, subnet[port.peer].info[wire::PortInfo::kMtuCap]);
  // A switch's port 0 need not state a rate.
  const Rate rate = port.rate == Rate() ? Rate(10'000) : port.rate;
  return {mtu, wire::understood_rate(rate, port.info), config.subnet.subnet_timeout};
}

std::string describe_unfit_port(Cause cause, const Quality& group, const Quality& port) {
  if (cause == Cause::kMtu)
    return fmt::format("needs {}, but the link carries {}", mtu_with_code(group.mtu),
                       mtu_with_code(port.mtu));
  return fmt::format("needs {}, but the link runs at {}", rate_with_code(wire::code_of(group.rate)),
                     rate_with_code(wire::code_of(port.rate)));
}

void RefusedJoins::note(Guid port, const RefusedJoin& refusal) {
  std::vector<RefusedJoin>& refusals = by_port_[port];
  std::erase_if(refusals, [&](const RefusedJoin& earlier) { return earlier.mgid == refusal.mgid; });
  if (refusals.size() == kMaxRefusalsPerPort) refusals.erase(refusals.begin());
  refusals.push_back(refusal);
  if (!review_.pending()) review_.start(kRefusalReviewInterval, [this] { review(); });
}

void RefusedJoins::note_success(Guid port, Gid mgid) {
  const auto found = by_port_.find(port);
  if (found == by_port_.end()) return;
  std::erase_if(found->second, [&](const RefusedJoin& refusal) { return refusal.mgid == mgid; });
}

void RefusedJoins::clear() {
  by_port_.clear();
  review_.cancel();
}

RefusedJoins::Standing RefusedJoins::standing_of(Guid port, const RefusedJoin& refusal) const {
  const sm::Subnet& subnet = context_.view->subnet();
  const auto index = context_.view->find_endport(port);
  if (!index) return Standing::kMoot;
  const auto stands_if = [](bool stands) { return stands ? Standing::kStands : Standing::kMended; };
  const sm::multicast::Group* const model = find_carrier(context_.groups, refusal.model);
  switch (refusal.cause) {
    case Cause::kNoBroadcastGroup:
      return stands_if(model == nullptr);
    case Cause::kNoMlid:
      return stands_if(!keeper_.has_free_mlid() && find_carrier(context_.groups, refusal.mgid) == nullptr);
    case Cause::kQuota:
      return context_.reactor.now() - refusal.time < kRefusalLife ? Standing::kStands : Standing::kMoot;
    case Cause::kMismatch:
      return model == nullptr ? Standing::kMoot : stands_if(model->parameters == refusal.parameters);
    case Cause::kMtu:
    case Cause::kRate:
      break;
  }
  if (model == nullptr) return Standing::kMoot;
  const Quality needed = Quality::of(model->parameters);
  const Quality offered = quality_of_port(subnet, subnet[*index], context_.config);
  return stands_if(refusal.cause == Cause::kMtu ? offered.mtu < needed.mtu : offered.rate < needed.rate);
}

void RefusedJoins::review() {
  if (!context_.view) return clear();
  std::vector<Guid> given_up;
  for (auto& entry : by_port_) {
    const Guid port = entry.first;
    std::erase_if(entry.second, [&](const RefusedJoin& refusal) {
      const Standing standing = standing_of(port, refusal);
      if (standing != Standing::kMended) return standing == Standing::kMoot;
      if (context_.reactor.now() - refusal.time < kLongestJoinBackoff) return false;
      if (given_up.empty() || given_up.back() != port) given_up.push_back(port);
      return true;
    });
  }
  std::erase_if(by_port_, [](const auto& entry) { return entry.second.empty(); });
  if (!by_port_.empty()) review_.start(kRefusalReviewInterval, [this] { review(); });
  keeper_.ask_to_register(given_up, "the joins that they were refused can now succeed");
}

Problem RefusedJoins::describe(const sm::Port& port, const RefusedJoin& refusal) const {
  const std::string group = fmt::format("multicast group {}", refusal.model);
  switch (refusal.cause) {
    case Cause::kMismatch:
      return {"join_mismatch", fmt::format("{}, which {}", group, describe_mismatch(refusal)),
              "give the hosts and the group the same parameters; if the group's have changed, restart the "
              "interface or application that joins"};
    case Cause::kNoBroadcastGroup:
      return {"join_no_group",
              fmt::format("{}: partition {} has no IPoIB broadcast group", group,
                          partition_of(ipoib_pkey_of(refusal.model))),
              "give that partition an IPoIB group and reload, or take the hosts' IPoIB interface down"};
    case Cause::kNoMlid:
      return {"out_of_mlids", fmt::format("new multicast groups: {}", keeper_.describe_shortage()),
              keeper_.remedy_for_shortage()};
    case Cause::kQuota:
      return {"join_quota", fmt::format("more multicast groups: {}", refusal.reason),
              "find what joins so many groups on those hosts, and stop it"};
    case Cause::kMtu:
    case Cause::kRate:
      break;
  }
  const sm::multicast::Group& model = *find_carrier(context_.groups, refusal.model);
  const Quality offered = quality_of_port(context_.view->subnet(), port, context_.config);
  return {refusal.cause == Cause::kMtu ? "join_mtu" : "join_rate",
          fmt::format("{}, which {}", group,
                      describe_unfit_port(refusal.cause, Quality::of(model.parameters), offered)),
          remedy_for_unfit_port(refusal.cause, model, offered)};
}

std::vector<Problem> RefusedJoins::problems() const {
  constexpr std::size_t kMostHostsNamed = 8;
  struct Shared {
    Problem problem;
    std::vector<std::string> names;
    std::size_t hosts = 0;
    Guid last;
  };
  const sm::Subnet& subnet = context_.view->subnet();
  std::map<std::string, Shared> by_text;
  // Thousands of hosts may be refused alike, and are described once. Null if there was no room.
  std::map<Likeness, Shared*> described;
  std::size_t unlisted = 0;
  for (const auto& [guid, refusals] : by_port_) {
    for (const RefusedJoin& refusal : refusals) {
      const bool is_recent = context_.reactor.now() - refusal.time < kRefusalLife;
      if ((!is_recent && refusal.cause != Cause::kNoMlid) || standing_of(guid, refusal) != Standing::kStands)
        continue;
      const sm::PortIndex port = context_.view->find_endport(guid).value();
      const auto [entry, is_new] =
          described.try_emplace(likeness_of(refusal, quality_of_port(subnet, subnet[port], context_.config)));
      if (is_new) {
        const Problem problem = describe(subnet[port], refusal);
        if (by_text.size() < kMaxJoinProblems || by_text.contains(problem.text))
          entry->second = &by_text.try_emplace(problem.text, Shared{problem}).first->second;
      }
      Shared* const shared = entry->second;
      if (shared == nullptr) {
        ++unlisted;
      } else if (std::exchange(shared->last, guid) != guid && ++shared->hosts <= kMostHostsNamed) {
        shared->names.push_back(subnet.name(port));
      }
    }
  }

  std::vector<Problem> all;
  for (auto& [text, shared] : by_text) {
    const std::size_t others = shared.hosts - shared.names.size();
    shared.problem.text = fmt::format("{}{} cannot join {}", fmt::join(shared.names, ", "),
                                      others == 0 ? "" : fmt::format(" and {} more", others), text);
    all.push_back(std::move(shared.problem));
  }
  if (unlisted != 0) {
    all.push_back({"join_unlisted", fmt::format("{} more joins are refused", unlisted),
                   "mend those that are listed, or see the log"});
  }
  return all;
}

}  // namespace ibsmd::sa
