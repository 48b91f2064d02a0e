#include <ctime>

#include "config/text.hpp"
#include "daemon/control/naming.hpp"
#include "daemon/control/running.hpp"

namespace ibsmd::control {
namespace {

using daemon::Event;

constexpr std::chrono::seconds kLongestWaitForEvent{5};

std::optional<WallTime> parse_age(std::string_view text, WallTime now) {
  constexpr std::array<std::pair<char, std::uint64_t>, 4> kUnits{
      {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}}};
  constexpr std::uint64_t kLongestAge = 100ULL * 365 * 86400;
  for (const auto& [letter, seconds] : kUnits) {
    const auto count = text.ends_with(letter) ? parse_number(text.substr(0, text.size() - 1)) : std::nullopt;
    if (count) return now - std::chrono::seconds(std::min(*count, kLongestAge / seconds) * seconds);
  }
  return std::nullopt;
}

std::optional<WallTime> parse_date(std::string text) {
  constexpr int kYearsFrom1900 = 300;
  std::ranges::replace(text, 'T', ' ');
  if (text.ends_with('Z')) text.pop_back();
  std::uint64_t milliseconds = 0;
  if (const std::size_t point = text.find('.'); point != std::string::npos) {
    const auto fraction = parse_number((text.substr(point + 1) + "000").substr(0, 3));
    if (!fraction || !parse_number(text.substr(point + 1))) return std::nullopt;
    milliseconds = *fraction;
    text.resize(point);
  }
  for (const char* const format : {"%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    std::tm parts{};
    const char* const end = ::strptime(text.c_str(), format, &parts);
    if (end != nullptr && *end == '\0' && parts.tm_year >= 0 && parts.tm_year < kYearsFrom1900)
      return std::chrono::system_clock::from_time_t(::timegm(&parts)) +
             std::chrono::milliseconds(milliseconds);
  }
  return std::nullopt;
}

WallTime parse_time(const std::string& text, WallTime now) {
  if (const auto time = parse_age(text, now)) return *time;
  if (const auto time = parse_date(text)) return *time;
  throw Refusal("'{}' is not a time; give an age such as 30m, 2h or 7d, or UTC as in '2026-01-31 14:00'",
                text);
}

// So that leaf1 is not found in leaf10, or in leaf1-2.
bool has_as_word(std::string_view text, std::string_view name) {
  const auto is_part_of_name = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '-' || text[at] == '_');
  };
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if (!is_part_of_name(at - 1) && !is_part_of_name(at + name.size())) return true;
  }
  return false;
}

// The node may be gone, and a standby has no view, so the events' texts are searched too.
void keep_those_of(const std::string& node, const sm::View* view, std::vector<Event>& events) {
  std::set<Guid> guids{Guid(parse_number(node).value_or(0))};
  if (view != nullptr) {
    const auto numbered = find_by_number(*view, node);
    for (const sm::NodeIndex found : numbered ? numbered->nodes : sm::Names(view->subnet()).find(node))
      guids.insert(view->subnet()[found].guid());
  }
  guids.erase(Guid());
  const bool is_lid = node.find_first_not_of("0123456789") == std::string::npos;
  const std::string name = config::lower_case(node);
  std::erase_if(events, [&](const Event& event) {
    return std::ranges::none_of(event.nodes, [&](Guid guid) { return guids.contains(guid); }) &&
           (is_lid || !has_as_word(config::lower_case(event.text), name));
  });
}

}  // namespace

json::object describe(const Event& event) {
  return {{"id", event.id},
          {"time", time_text(event.time)},
          {"kind", event.kind},
          {"text", event.text},
          {"port_guid", text_of(event.author)}};
}

Running command::Events::run(Controller& controller) const {
  const daemon::EventLog& log = controller.journal().events();
  const std::uint64_t seen = after.value_or(0);
  const auto has_news = [&] { return log.last().id > seen; };
  vendor::Task<bool> news = controller.journal().wait_until(has_news, kLongestWaitForEvent);
  co_await news;

  std::vector<Event> events = log.after(seen);
  const std::uint64_t last_id = log.last().id;
  const WallTime now = controller.daemon().reactor().clock().wall_time();
  const std::shared_ptr<const sm::View> view = controller.daemon().manager().view();
  const auto list = [&](const std::stop_token&) {
    const WallTime first = since ? parse_time(*since, now) : WallTime::min();
    const WallTime final = until ? parse_time(*until, now) : WallTime::max();
    std::erase_if(events, [&](const Event& event) {
      return event.time < first || std::chrono::floor<std::chrono::milliseconds>(event.time) > final;
    });
    if (node) keep_those_of(*node, view.get(), events);
    json::array listed;
    for (const Event& event : std::span(events).last(std::min(events.size(), last.value_or(events.size()))))
      listed.push_back(describe(event));
    return success({{"events", std::move(listed)}, {"last_id", last_id}});
  };
  vendor::Task<Reply> listing = controller.beside_reactor(list);
  co_return co_await listing;
}

}  // namespace ibsmd::control
