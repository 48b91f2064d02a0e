#include "daemon/control/commands.hpp"

namespace ibsmd::control {
namespace {

constexpr std::uint64_t kLargestTraceMegabytes = 1'000'000;

void start_trace(Controller& controller, const Request& request) {
  if (!request.has("file")) throw Refusal("trace start needs a file to write to");
  trace::Settings settings{.file = *request.path("file"), .keeps_keys = request.has("keys")};
  if (request.has("megabytes")) {
    const std::uint64_t megabytes = parse_number(request["megabytes"]).value_or(0);
    if (megabytes == 0 || megabytes > kLargestTraceMegabytes)
      throw Refusal("--megabytes cannot be '{}'; give 1 to {}", request["megabytes"], kLargestTraceMegabytes);
    settings.max_bytes = megabytes << 20;
  }
  controller.daemon().tracer().start(settings);
}

}  // namespace

vendor::Task<Reply> trace_mads(Controller& controller, Request request) {
  trace::Tracer& tracer = controller.daemon().tracer();
  const std::string action = request["action"];
  if (action == "stop") {
    if (!tracer.status().running) co_return failure("no trace is running");
    co_await tracer.stop();
  } else if (action == "start") {
    try {
      start_trace(controller, request);
    } catch (const std::runtime_error& error) {
      co_return failure(error.what());
    }
  } else if (!action.empty()) {
    co_return failure(fmt::format("trace cannot '{}'; give start or stop", action));
  }
  const trace::Status& status = tracer.status();
  const auto or_null = [](const std::string& text) {
    return text.empty() ? json::value() : json::value(printable(text));
  };
  co_return success({{"running", status.running},
                     {"file", or_null(status.settings.file)},
                     {"has_keys", status.settings.keeps_keys},
                     {"packets", status.packets},
                     {"bytes", status.bytes},
                     {"dropped_packets", status.dropped_packets},
                     {"ending", or_null(status.ending)}});
}

}  // namespace ibsmd::control
