#include "daemon/records/event_log.hpp"

#include <utility>

#include "vendor/text/encoding.hpp"

namespace ibsmd::daemon {
namespace {

// A new event costs the mirror one page.
constexpr std::uint64_t kEventsPerPage = 64;
constexpr std::size_t kLongestEventText = 1000;
constexpr std::size_t kMostNodesOfEvent = 255;
constexpr std::uint64_t kHighestEventId = std::uint64_t{1} << 52;

ChunkId page_of(const Event& event) {
  return {ChunkKind::kEvents, static_cast<std::uint16_t>(event.id / kEventsPerPage)};
}

void encode_event(const Event& event, ByteWriter& writer) {
  const std::chrono::nanoseconds time = event.time.time_since_epoch();
  writer.put(event.id, time.count(), event.author, event.is_routine)
      .put_counted(event.kind)
      .put_counted(event.text);
  writer.put(static_cast<std::uint8_t>(event.nodes.size()));
  for (const Guid node : event.nodes) writer.put(node);
}

std::vector<Event> decode_events(ByteView page) {
  std::vector<Event> events;
  for (ByteReader reader(page); !reader.at_end();) {
    Event& event = events.emplace_back();
    event.id = reader.get<std::uint64_t>();
    const std::chrono::nanoseconds time(reader.get<std::int64_t>());
    if (event.id > kHighestEventId || time.count() < 0) throw Undecodable("an event is impossible");
    event.time = WallTime(time);
    event.author = reader.get<Guid>();
    event.is_routine = reader.get<bool>();
    event.kind = reader.take_text();
    event.text = reader.take_text();
    for (auto count = reader.get<std::uint8_t>(); count > 0; --count)
      event.nodes.push_back(reader.get<Guid>());
  }
  return events;
}

}  // namespace

EventLog::EventLog(Archive& archive) : archive_(archive) {
  for (const ChunkId page : archive.ids(ChunkKind::kEvents)) {
    for (Event& event : decoded_or_empty(decode_events, archive.get(page))) keep(std::move(event));
    changed_pages_.insert(page);
  }
}

void EventLog::add(Event event) {
  using namespace std::chrono_literals;
  event.id = last_.id + 1;
  // Its time and author name it, and order those of one moment.
  if (event.time <= last_.time && last_.time - event.time < 1ms) event.time = last_.time + 1ns;
  while (routine_.contains({event.time, event.author}) || notable_.contains({event.time, event.author}))
    event.time += 1ns;
  keep(std::move(event));
}

bool EventLog::keep(Event event) {
  Events& events = event.is_routine ? routine_ : notable_;
  const std::pair key(event.time, event.author);
  if (events.contains(key)) return false;
  for (std::string* const text : {&event.kind, &event.text})
    *text = text::printable(text->substr(0, kLongestEventText)).substr(0, kLongestEventText);
  event.nodes.resize(std::min(event.nodes.size(), kMostNodesOfEvent));
  if (event.id > last_.id) last_ = event;
  changed_pages_.insert(page_of(event));
  if (events.size() == kMostEvents) changed_pages_.insert(page_of(events.extract(events.begin()).mapped()));
  events.emplace(key, std::move(event));
  return true;
}

bool EventLog::take_in(const Archive& masters) {
  std::map<ChunkId, std::size_t> pages;
  std::vector<Event> offered;
  for (const ChunkId page : masters.ids(ChunkKind::kEvents)) {
    pages[page] = hash_of(masters.get(page));
    if (masters_pages_[page] != pages[page])
      std::ranges::move(decoded_or_empty(decode_events, masters.get(page)), std::back_inserter(offered));
  }
  masters_pages_ = std::move(pages);
  std::ranges::sort(offered, {}, &Event::time);
  bool has_news = false;
  for (Event& event : offered) {
    const Events& events = event.is_routine ? routine_ : notable_;
    if (events.size() == kMostEvents && event.time < events.begin()->first.first) continue;
    event.id = last_.id + 1;
    has_news |= keep(std::move(event));
  }
  return has_news;
}

void EventLog::store() {
  std::map<ChunkId, ByteWriter> pages;
  for (const ChunkId page : std::exchange(changed_pages_, {})) pages[page];
  for (const Events* const events : {&routine_, &notable_}) {
    for (const auto& [key, event] : *events) {
      if (const auto page = pages.find(page_of(event)); page != pages.end())
        encode_event(event, page->second);
    }
  }
  for (auto& [page, writer] : pages) archive_.put(page, writer.take());
}

std::vector<Event> EventLog::after(std::uint64_t id) const {
  std::vector<Event> found;
  for (const Events* const events : {&routine_, &notable_}) {
    const auto middle = std::ssize(found);
    for (const auto& [key, event] : *events) {
      if (event.id > id) found.push_back(event);
    }
    std::ranges::inplace_merge(found, found.begin() + middle, {}, &Event::time);
  }
  return found;
}

}  // namespace ibsmd::daemon
