#include "sa/administrator.hpp"

#include "sa/alias_keeper.hpp"
#include "sa/group_keeper.hpp"
#include "sa/reporter.hpp"
#include "sa/scheduler.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::sa {

constexpr wire::MadClass kClass = wire::MadClass::kSubnetAdministration;

namespace {

// It was in partitions besides the default one, and has left them all.
bool has_changed_hands(const sm::View* before, const sm::View& view, Guid guid) {
  const auto was = before != nullptr ? before->find_endport(guid) : std::nullopt;
  const auto is = view.find_endport(guid);
  if (!was || !is || !before->subnet()[*was].pkeys) return false;
  bool has_left_any = false;
  for (const PKey key : *before->subnet()[*was].pkeys) {
    if (partition_of(key) == PKey() || is_default_partition(key)) continue;
    if (!sm::has_left(view.subnet()[*is], key)) return false;
    has_left_any = true;
  }
  return has_left_any;
}

// What one tenant has registered must not pass to the next. A program that still runs registers again.
void drop_what_former_members_held(Context& context, Reporter& reporter, const sm::View* before) {
  const sm::View& view = *context.view;
  std::set<Guid> cleared;
  std::vector<ServiceIdentity> lost;
  for (const auto& [identity, service] : context.services.all()) {
    const auto owner = view.find_endport(service.owner);
    if (has_changed_hands(before, view, service.owner)) cleared.insert(service.owner);
    if (cleared.contains(service.owner) || (owner && sm::has_left(view.subnet()[*owner], identity.pkey)))
      lost.push_back(identity);
  }
  for (const ServiceIdentity& identity : lost) context.services.put(identity, std::nullopt);
  for (const auto& [port, held] : context.subscriptions.all()) {
    if (has_changed_hands(before, view, port)) cleared.insert(port);
  }
  for (const Guid port : cleared) reporter.set_subscriptions(port, {});
  if (!cleared.empty() && context.ask_to_register) context.ask_to_register({cleared.begin(), cleared.end()});
}

}  // namespace

struct Administrator::Parts {
  Parts(vendor::Reactor& reactor, vendor::Dispatcher& dispatcher, vendor::Vl15Queue& smps,
        sm::multicast::Groups& groups, const config::Config& config, Log& unthrottled_log)
      : log(unthrottled_log, reactor.clock()),
        context{reactor, smps, config, log, groups},
        client(reactor, dispatcher, kClass),
        reporter(context, client),
        group_keeper(context, reporter),
        alias_keeper(context),
        scheduler(context, {group_keeper, alias_keeper, reporter}, dispatcher) {}

  ThrottledLog log;
  Context context;
  vendor::GmpClient client;
  Reporter reporter;
  GroupKeeper group_keeper;
  AliasKeeper alias_keeper;
  Scheduler scheduler;
};

Administrator::Administrator(vendor::Reactor& reactor, vendor::Dispatcher& dispatcher,
                             vendor::Vl15Queue& smps, sm::multicast::Groups& groups,
                             const config::Config& config, Log& log)
    : parts_(std::make_unique<Parts>(reactor, dispatcher, smps, groups, config, log)) {
  dispatcher.on_request(kClass, std::nullopt,
                        [this](vendor::MadBuffer request) { parts_->scheduler.admit(std::move(request)); });
}

Administrator::~Administrator() = default;

void Administrator::publish(std::shared_ptr<const sm::View> view) {
  const auto before = std::exchange(parts_->context.view, std::move(view));
  parts_->reporter.follow(before.get());
  parts_->group_keeper.follow(before.get());
  parts_->context.path_policy.follow(parts_->context.config);
  drop_what_former_members_held(parts_->context, parts_->reporter, before.get());
  parts_->alias_keeper.follow();
}

void Administrator::withdraw() {
  parts_->scheduler.clear();
  parts_->alias_keeper.stop();
  parts_->group_keeper.stop();
  parts_->reporter.stop();
  parts_->context.view = nullptr;
}

void Administrator::forward_trap(const wire::Notice& notice) { parts_->reporter.forward(notice); }

void Administrator::set_manager_source(ManagerSource source) { parts_->context.managers = std::move(source); }

std::vector<Problem> Administrator::problems() const {
  return parts_->context.view ? parts_->group_keeper.problems() : std::vector<Problem>();
}

void Administrator::on_reregistration_wanted(std::function<void(const std::vector<Guid>&)> handler) {
  parts_->context.ask_to_register = std::move(handler);
}

void Administrator::expect_renewals(Duration within) { parts_->group_keeper.renewals().expect(within); }

void Administrator::note_members_to_renew() { parts_->group_keeper.renewals().note_members(); }

Context& Administrator::context() { return parts_->context; }

void Administrator::restore_alias(AliasSlot slot, Guid alias) { parts_->alias_keeper.put(slot, alias); }

const Counters& Administrator::counters() const { return parts_->context.counters; }

vendor::GmpClient& Administrator::client() { return parts_->client; }

}  // namespace ibsmd::sa
