// The way of every change of the tenants: decided beside the reactor, stored, mirrored, then programmed.

#include "daemon/control/running.hpp"
#include "daemon/control/tenants/edit.hpp"
#include "sm/subnet/pkeys.hpp"

namespace ibsmd::control {
namespace {

using vendor::Task;

constexpr std::chrono::seconds kLongestWaitForTenants{60};

void check_tenants_can_hold(daemon::Daemon& daemon) {
  if (daemon::are_too_weak_for_tenants(daemon.config().keys)) {
    throw Refusal(
        "with the keys in force any host could undo tenants, so nothing was changed; in each SM's "
        "configuration set keys.m_key, keys.sm_key and keys.sa_key to secret values, such as 0x and the "
        "output of `openssl rand -hex 8`, set keys.m_key_protection to 2, and run `ibsmctl reload`");
  }
  if (!daemon.config().partitions.list && daemon.persistent().found_pkeys.is_partitioned) {
    throw Refusal(
        "the ports hold partitions that no configuration describes, and tenants would replace them; copy "
        "them from `ibsmctl settings` into the configuration, and reload");
  }
}

// The ports whose tables do not yet say what the tenants do.
json::array find_pending(const TenantEdit& edit, const sm::View& view, const std::set<Guid>& unfinished,
                         std::size_t& failures) {
  json::array pending;
  for (const auto& [guid, host] : edit.ports()) {
    const auto port = view.subnet().find_endport(guid);
    const auto is_as_wanted = [&, member = guid](PKey key) {
      const daemon::Membership* const wanted = edit.tenants().membership(member, key);
      const sm::Port& held = view.subnet()[*port];
      return wanted == nullptr ? sm::has_left(held, key)
                               : sm::is_member(held, key) && sm::is_full_member(held, key) == wanted->is_full;
    };
    if (port && !unfinished.contains(guid) && std::ranges::all_of(edit.keys(), is_as_wanted)) continue;
    failures += port ? 1 : 0;
    pending.push_back(
        json::object{{"port_guid", text_of(guid)},
                     {"name", host.empty() ? json::value() : json::value(host)},
                     {"reason", port ? "it has not taken its P_Keys; see `ibsmctl problems`"
                                     : "it is not in the fabric, and gets its P_Keys when it comes"}});
  }
  return pending;
}

json::object describe_edit(const TenantEdit& edit, bool is_dry_run) {
  json::object result{{"dry_run", is_dry_run}, {"pkey", nullptr}};
  if (edit.keys().size() == 1) result["pkey"] = text_of(*edit.keys().begin());
  json::array& changes = result["changes"].emplace_array();
  for (const TenantEdit::Change& change : edit.changes()) {
    const bool is_of_port = change.port != Guid();
    const std::string port =
        change.host.empty() ? text_of(change.port) : fmt::format("{} ({})", change.host, change.port);
    changes.push_back(
        json::object{{"kind", TenantEdit::kKindNames.at(static_cast<std::size_t>(change.kind))},
                     {"text", is_of_port ? port + ": " + change.summary : change.summary},
                     {"port_guid", is_of_port ? json::value(text_of(change.port)) : json::value()}});
  }
  result["notes"] = json::array(edit.notes().begin(), edit.notes().end());
  result["pending"].emplace_array();
  result["stored"] = nullptr;
  result["mirrored"] = nullptr;
  result["problem_count"] = 0;
  return result;
}

void record_edit(Controller& controller, const TenantEdit& edit, const sm::Subnet& subnet,
                 const std::string& caller) {
  constexpr std::size_t kMostHostsInEvent = 8;
  const std::vector<TenantEdit::Change>& changes = edit.changes();
  for (auto change = changes.begin(); change != changes.end();) {
    const std::string& summary = change->summary;
    std::vector<std::string> hosts;
    std::vector<Guid> nodes;
    for (; change != changes.end() && change->summary == summary; ++change) {
      if (change->port != Guid()) hosts.push_back(host_text(change->port, change->host));
      if (const auto port = subnet.find_endport(change->port)) nodes.push_back(subnet.node_of(*port).guid());
    }
    std::string line = fmt::format("{}{}{}, by {}", text::first_few(hosts, kMostHostsInEvent),
                                   hosts.empty() ? "" : ": ", summary, caller);
    controller.log().info("tenants: {}", line);
    controller.journal().record("tenant", std::move(line), std::move(nodes));
  }
}

// One command, from its turn to its reply.
class TenantTransaction {
 public:
  using Apply = std::function<void(TenantEdit&)>;

  TenantTransaction(Controller& controller, const Usage& usage, command::TenantChange request, Apply apply)
      : controller_(controller),
        daemon_(controller.daemon()),
        usage_(usage),
        request_(std::move(request)),
        apply_(std::move(apply)) {}

  Task<Reply> run() {
    const Reply decision = co_await commit();
    // Another command may be waiting for the turn.
    controller_.journal().wake();
    if (decision.is_refusal) co_return decision;
    if (request_.is_dry_run) co_return success(describe_edit(*edit_, true));
    const auto has_ended = [this] { return !daemon_.has_unprogrammed_settings() || !daemon_.sees_fabric(); };
    Task<bool> sweep = controller_.journal().wait_until(has_ended, kLongestWaitForTenants);
    co_await sweep;
    co_return co_await report();
  }

 private:
  // It holds the turn while it runs.
  Task<Reply> commit() {
    std::shared_ptr<void> turn;
    const auto has_turn = [&] { return turn || (turn = controller_.claim(Controller::Turn::kTenants)); };
    Task<bool> waiting = controller_.journal().wait_until(has_turn, kLongestWaitForTenants);
    if (const bool is_in_time = co_await waiting; !is_in_time)
      co_return failure("ibsmd is busy with other changes of the tenants; try again", Grounds::kPassing);
    // A reload or a merge may come in between.
    do {
      co_await daemon_.settings_settled();
      if (const std::optional<Reply> obstacle = find_obstacle()) co_return *obstacle;
      if (Reply decision = co_await decide(); decision.is_refusal) co_return decision;
    } while (!daemon_.settings().is_settled() || daemon_.settings().tenancy() != before_);
    if (const std::optional<Reply> obstacle = find_obstacle()) co_return *obstacle;
    if (request_.is_dry_run) co_return Reply();
    record_edit(controller_, *edit_, view_->subnet(), request_.caller);
    Task<> storing = edit_->changes().empty() ? daemon_.store() : daemon_.set_tenants(std::move(chunks_));
    co_await storing;
    co_return Reply();
  }

  std::optional<Reply> find_obstacle() {
    try {
      controller_.check_role(usage_);
      check_tenants_can_hold(daemon_);
      return std::nullopt;
    } catch (const Refusal& refusal) {
      return failure(refusal);
    }
  }

  Task<Reply> decide() {
    edit_.reset();
    before_ = daemon_.settings().tenancy();
    view_ = daemon_.manager().view();
    return controller_.beside_reactor(
        [this, now = daemon_.reactor().clock().wall_time()](const std::stop_token&) {
          apply_(edit_.emplace(*before_, *view_, now));
          edit_->finish();
          chunks_ = daemon::encode_tenants(edit_->tenants());
          return Reply();
        });
  }

  Task<Reply> report() {
    const std::shared_ptr<const sm::View> view = daemon_.sees_fabric() ? daemon_.manager().view() : nullptr;
    if (!view || daemon_.is_stopping())
      co_return failure(
          "this SM stopped being master while it made the change; repeat the command on the master",
          Grounds::kPassing);
    const bool is_stored = daemon_.continuity().storage_error().empty();
    const bool is_mirrored = !daemon_.continuity().has_lagging_standby(daemon::ChunkKind::kTenants);
    const std::set<Guid> unfinished = daemon_.manager().ports_awaiting_pkeys();
    const auto describe_outcome = [&](const std::stop_token&) {
      json::object result = describe_edit(*edit_, false);
      std::size_t failures = (is_stored ? 0 : 1) + (is_mirrored ? 0 : 1);
      result["pending"] = find_pending(*edit_, *view, unfinished, failures);
      result["stored"] = is_stored;
      result["mirrored"] = is_mirrored;
      result["problem_count"] = failures;
      edit_.reset();
      return success(std::move(result));
    };
    Task<Reply> describing = controller_.beside_reactor(describe_outcome);
    co_return co_await describing;
  }

  Controller& controller_;
  daemon::Daemon& daemon_;
  Usage usage_;
  command::TenantChange request_;
  Apply apply_;
  std::shared_ptr<const daemon::Tenancy> before_;
  std::shared_ptr<const sm::View> view_;
  std::optional<TenantEdit> edit_;
  daemon::TenantChunks chunks_;
};

Task<Reply> run_transaction(std::unique_ptr<TenantTransaction> transaction) {
  co_return co_await transaction->run();
}

template <class Request>
Task<Reply> change_tenants(Controller& controller, const Request& request) {
  return run_transaction(std::make_unique<TenantTransaction>(
      controller, Request::kUsage, request, [request](TenantEdit& edit) { edit.apply(request); }));
}

}  // namespace

Running command::TenantCreate::run(Controller& controller) const { return change_tenants(controller, *this); }
Running command::TenantAdd::run(Controller& controller) const { return change_tenants(controller, *this); }
Running command::TenantRemove::run(Controller& controller) const { return change_tenants(controller, *this); }
Running command::TenantMove::run(Controller& controller) const { return change_tenants(controller, *this); }
Running command::TenantSet::run(Controller& controller) const { return change_tenants(controller, *this); }
Running command::TenantDelete::run(Controller& controller) const { return change_tenants(controller, *this); }

}  // namespace ibsmd::control
