#include "sm/program/adaptive_routing.hpp"

#include <set>

#include "vendor/wire/adaptive_routing.hpp"

namespace ibsmd::sm {
namespace {

// A switch may drop what it does not know, and a takeover must not wait out every retry for that.
template <class Attribute>
vendor::Task<vendor::SmpReply<Attribute>> ask_briefly(Context& context, NodeIndex node,
                                                      std::uint32_t modifier) {
  constexpr std::chrono::milliseconds kLongestTry{100};
  const vendor::SmpRequest request{.target = context.subnet.target(context.subnet[node].first_port),
                                   .attribute = Attribute::kAttribute,
                                   .modifier = modifier,
                                   .single_try = std::min(kLongestTry, context.smps.limits().timeout)};
  auto reply = co_await context.smps.exchange<Attribute>(request);
  if (!reply && (reply.outcome != vendor::SmpOutcome::kRefused || reply.status == wire::Status::kBusy))
    reply = co_await context.smps.exchange<Attribute>(request);
  co_return reply;
}

// Nothing if it is silent to the first question.
vendor::Task<std::optional<AdaptiveRouting>> ask_about_adaptive_routing(Context& context, NodeIndex node) {
  using wire::ArInfo;
  using wire::GeneralInfo;
  const auto general = co_await ask_briefly<GeneralInfo>(context, node, GeneralInfo::kCapabilitiesModifier);
  // Older devices lack the attribute, and with it every capability that it lists.
  if (general.outcome == vendor::SmpOutcome::kRefused && general.status != wire::Status::kBusy)
    co_return AdaptiveRouting::kOff;
  if (general.outcome == vendor::SmpOutcome::kSilent) co_return std::nullopt;
  if (!general) co_return AdaptiveRouting::kMayBeOn;
  if (!general.data[GeneralInfo::kHasAdaptiveRouting] &&
      !general.data[GeneralInfo::kHasAdaptiveRoutingRevision])
    co_return AdaptiveRouting::kOff;

  const auto info = co_await ask_briefly<ArInfo>(context, node, 0);
  if (!info) co_return AdaptiveRouting::kMayBeOn;
  if (info.data[ArInfo::kEnabled]) co_return AdaptiveRouting::kOn;
  // Fault recovery also takes ports that the LFT does not name.
  co_return info.data[ArInfo::kFaultRecoveryEnabled] ? AdaptiveRouting::kMayBeOn : AdaptiveRouting::kOff;
}

struct AdaptiveSurvey {
  std::uint16_t model_of(NodeIndex node) const {
    return context.subnet[node].info[wire::NodeInfo::kDeviceId];
  }

  vendor::Task<> ask(NodeIndex node) {
    const std::optional<AdaptiveRouting> state = co_await ask_about_adaptive_routing(context, node);
    if (state) models_that_answer.insert(model_of(node));
    if (state != AdaptiveRouting::kOff) found[node] = state.value_or(AdaptiveRouting::kMayBeOn);
  }

  Context& context;
  std::set<std::uint16_t> models_that_answer;
  std::map<NodeIndex, AdaptiveRouting> found;
};

}  // namespace

// A few switches of each model are asked first. If none answers, waiting for the rest would fill the window.
vendor::Task<std::map<NodeIndex, AdaptiveRouting>> detect_adaptive_routing(Context& context,
                                                                           std::vector<NodeIndex> switches) {
  constexpr std::size_t kFirstOfEachModel = 3;
  AdaptiveSurvey survey{context};
  std::map<std::uint16_t, std::size_t> counts;
  std::vector<NodeIndex> first;
  std::vector<NodeIndex> rest;
  for (const NodeIndex node : switches) {
    if (wire::has_nvidia_attributes(context.subnet[node].info))
      (++counts[survey.model_of(node)] <= kFirstOfEachModel ? first : rest).push_back(node);
  }
  const auto ask_one = [&survey](NodeIndex node) { return survey.ask(node); };
  co_await context.across_devices(std::move(first), ask_one);
  for (const NodeIndex node : rest) {
    if (!survey.models_that_answer.contains(survey.model_of(node)))
      survey.found[node] = AdaptiveRouting::kMayBeOn;
  }
  std::erase_if(rest, [&survey](NodeIndex node) { return survey.found.contains(node); });
  co_await context.across_devices(std::move(rest), ask_one);
  co_return std::move(survey.found);
}

}  // namespace ibsmd::sm
