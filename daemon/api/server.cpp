#include "daemon/api/server.hpp"

#include "daemon/api/ufm.hpp"

namespace ibsmd::api {

Server::Server(control::Controller& controller)
    : Subscriber(controller.daemon().subscribers()),
      controller_(controller),
      daemon_(controller.daemon()),
      failures_(controller.log(), daemon_.reactor().clock()) {
  configure();
}

template <class Argument>
std::function<void(Argument)> Server::hook(void (Server::*step)(Argument)) {
  return [this, step, &reactor = daemon_.reactor(), alive = std::weak_ptr(is_alive_)](Argument argument) {
    reactor.post([this, step, alive, given = std::move(argument)]() mutable {
      if (!alive.expired()) std::invoke(step, *this, std::move(given));
    });
  };
}

void Server::configure() {
  const config::Api& settings = daemon_.config().api;
  if (!listener_ && settings.port != 0)
    listener_.emplace(Listener::Hooks{hook(&Server::take_order), hook(&Server::note_state),
                                      hook(&Server::note_failed_login)});
  if (listener_) listener_->configure(settings);
}

void Server::take_order(Listener::Order order) {
  orders_.remove_if([](const vendor::Task<>& task) { return !task.running(); });
  orders_.push_back(carry_out(std::move(order)));
}

vendor::Task<> Server::carry_out(Listener::Order order) {
  constexpr control::Usage kAnyRequest{"this request", control::Needs::kMaster};
  try {
    if (order.needs_master) controller_.check_role(kAnyRequest);
  } catch (const control::Refusal& refusal) {
    co_return listener_->reply(order.ticket, control::failure(refusal));
  }
  if (order.arguments.empty()) co_return listener_->reply(order.ticket, describe_manager(daemon_.config()));
  vendor::Task<control::Reply> running =
      controller_.carry_out(std::move(order.arguments), std::move(order.caller));
  control::Reply reply = co_await running;
  listener_->reply(order.ticket, std::move(reply));
}

void Server::note_state(std::string error) {
  const config::Api& settings = daemon_.config().api;
  const std::string place =
      error.empty() && settings.port != 0 ? fmt::format("{} port {}", settings.address, settings.port) : "";
  if (std::exchange(served_at_, place) != place && !place.empty())
    controller_.log().info("serving the API on {}", place);
  if (!error.empty() && error != daemon_.api_error())
    controller_.log().error("the API is not served: {}", error);
  daemon_.set_api_error(std::move(error));
}

void Server::note_failed_login(std::string address) {
  failures_.warn("a login to the API from {} has failed", std::move(address));
}

}  // namespace ibsmd::api
