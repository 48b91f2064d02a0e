#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

constexpr std::uint64_t kLargestTraceMegabytes = 1'000'000;

void start_trace(Controller& controller, const command::Trace& request) {
  if (!request.file) throw Refusal("trace start needs a file to write to");
  trace::Settings settings{.file = *request.file, .keeps_keys = request.keys};
  if (const Number megabytes = request.megabytes) {
    if (*megabytes == 0 || *megabytes > kLargestTraceMegabytes)
      throw Refusal("--megabytes cannot be '{}'; give 1 to {}", *megabytes, kLargestTraceMegabytes);
    settings.max_bytes = *megabytes << 20;
  }
  controller.daemon().tracer().start(settings);
}

}  // namespace

Running command::Trace::run(Controller& controller) const {
  trace::Tracer& tracer = controller.daemon().tracer();
  if (action == "stop") {
    if (!tracer.status().running) co_return failure("no trace is running");
    co_await tracer.stop();
  } else if (action == "start") {
    try {
      start_trace(controller, *this);
    } catch (const std::runtime_error& error) {
      co_return failure(error.what());
    }
  } else if (action) {
    co_return failure(fmt::format("trace cannot '{}'; give start or stop", *action));
  }
  const trace::Status& status = tracer.status();
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? json::value() : json::value(printable(text));
  };
  co_return success({{"running", status.running},
                     {"file", unless_empty(status.settings.file)},
                     {"has_keys", status.settings.keeps_keys},
                     {"packets", status.packets},
                     {"bytes", status.bytes},
                     {"dropped_packets", status.dropped_packets},
                     {"ending", unless_empty(status.ending)}});
}

}  // namespace ibsmd::control
