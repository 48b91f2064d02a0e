#include "daemon/ha/view/view_image.hpp"

#include "sm/sweep/plausibility.hpp"

namespace ibsmd::daemon {
namespace {

using sm::NodeIndex;
using sm::PortIndex;

constexpr std::size_t kRunLength = 64;
// Twice what a subnet with every LID in use can have.
constexpr std::uint32_t kMostPieces = 200'000;
constexpr std::size_t kLargestPiece = std::size_t{1} << 20;
constexpr std::size_t kLargestImage = std::size_t{1} << 30;
constexpr std::uint32_t kNoPeer = 0xFFFF'FFFF;

void require_that(bool condition) {
  if (!condition) throw Undecodable("it describes no subnet");
}

void put_port(const sm::Subnet& subnet, const sm::Port& port, ByteWriter& writer) {
  writer.put(port.known, port.guid, port.lid,
             wire::PortInfo(port.info.settings()).set(wire::PortInfo::kMKey, Key()));
  writer.put(port.linked() ? subnet[port.peer].node.value : kNoPeer,
             port.linked() ? subnet[port.peer].number : PortNumber());
  writer.put(port.pkeys != nullptr);
  if (!port.pkeys) return;
  writer.put(static_cast<std::uint16_t>(port.pkeys->size()));
  for (const PKey key : *port.pkeys) writer.put(key);
}

ByteString encode_node(const sm::Subnet& subnet, NodeIndex index) {
  const sm::Node& node = subnet[index];
  if (!node.present) return {};
  ByteWriter writer;
  writer.put(node.info, node.description, node.switch_info);
  for (std::size_t number = 0; number <= node.port_count(); ++number)
    put_port(subnet, subnet[subnet.port_at(index, number)], writer);
  return writer.take();
}

// `storage` holds the bytes, unless they are a table's own.
ByteView piece_of(const sm::View* view, std::uint32_t piece, ByteString& storage) {
  if (view == nullptr || piece >= count_pieces(*view)) return {};
  const sm::Subnet& subnet = view->subnet();
  if (piece == 0) return storage = ByteWriter().put(subnet[subnet.local_port()].lid).take();
  const NodeIndex node((piece - 1) / 2);
  if (piece % 2 == 1) return storage = encode_node(subnet, node);
  return view->table(node) != nullptr ? *view->table(node) : ByteView();
}

// One for each stretch that differs, or one that is empty if only the length does.
void put_patches(std::uint32_t piece, ByteView before, ByteView after, ByteWriter& writer) {
  const auto differs_at = [&](std::size_t at) {
    const std::size_t length = std::min(kRunLength, after.size() - at);
    return at + length > before.size() ||
           !std::ranges::equal(before.subspan(at, length), after.subspan(at, length));
  };
  const auto put = [&](std::size_t first, std::size_t end) {
    writer.put(piece, static_cast<std::uint32_t>(after.size()), static_cast<std::uint32_t>(first));
    writer.put_counted(after.subspan(first, end - first));
  };
  if (after.size() < before.size()) put(0, 0);
  for (std::size_t first = 0; first < after.size() && before.data() != after.data(); first += kRunLength) {
    std::size_t end = first;
    while (end < after.size() && differs_at(end)) end += kRunLength;
    if (end != first) put(first, std::min(end, after.size()));
    first = end;
  }
}

class ViewDecoder {
 public:
  void add_node(std::uint32_t slot, ByteView bytes, ByteString table) {
    ByteReader reader(bytes);
    const auto info = reader.get<wire::NodeInfo>();
    require_that(sm::is_plausible(info, true) && !subnet_.find_node(info[wire::NodeInfo::kNodeGuid]));
    const NodeIndex node = nodes_[slot] = subnet_.add_node(info);
    subnet_[node].description = reader.get<wire::NodeDescription>();
    subnet_[node].switch_info = reader.get<wire::SwitchInfo>();
    for (std::size_t number = 0; number <= subnet_[node].port_count(); ++number)
      add_port(subnet_.port_at(node, number), reader);
    if (!subnet_[node].is_switch()) return;
    require_that(subnet_[subnet_[node].first_port].is_endport());
    if (!table.empty())
      tables_[subnet_[node].guid()] = std::make_shared<const routing::Table>(std::move(table));
  }

  sm::FormerView finish(Lid master) && {
    for (const auto& [port, slot, number] : cables_) {
      require_that(nodes_.contains(slot) && number != 0 && number <= subnet_[nodes_[slot]].port_count());
      const PortIndex peer = subnet_.port_at(nodes_[slot], number);
      require_that(peer != port && subnet_[subnet_.endport_of(peer)].is_endport());
      subnet_.link(port, peer);
    }
    for (const PortIndex port : subnet_.endports())
      require_that(subnet_[port].linked() || subnet_[port].number == 0);
    auto graph = std::make_shared<routing::Graph>();
    auto routes = std::make_shared<routing::Routes>(routing::Routes{graph});
    for (auto& [guid, table] : tables_) {
      require_that(table->size() % routing::kLidsPerBlock == 0);
      graph->switches.push_back({guid});
      routes->tables.push_back(std::move(table));
    }
    return {std::move(subnet_), std::move(routes), master};
  }

 private:
  void add_port(PortIndex port, ByteReader& reader) {
    const bool is_known = reader.get<std::uint8_t>() != 0;
    if (const auto guid = reader.get<Guid>(); guid != Guid()) {
      require_that(!subnet_.find_endport(guid) &&
                   (subnet_[port].number == 0) == subnet_.node_of(port).is_switch());
      subnet_.add_endport(port, guid);
    }
    subnet_[port].lid = reader.get<Lid>();
    if (const auto info = reader.get<wire::PortInfo>(); is_known) subnet_.record(port, info);
    const auto slot = reader.get<std::uint32_t>();
    if (const auto number = reader.get<PortNumber>(); slot != kNoPeer) {
      require_that(subnet_[port].number != 0 && subnet_[subnet_.endport_of(port)].is_endport());
      cables_.emplace_back(port, slot, number);
    }
    if (reader.get<std::uint8_t>() == 0) return;
    sm::PKeyTable keys(reader.get<std::uint16_t>());
    for (PKey& key : keys) key = reader.get<PKey>();
    std::shared_ptr<const sm::PKeyTable>& shared = pkey_tables_[keys];
    if (!shared) shared = std::make_shared<const sm::PKeyTable>(std::move(keys));
    subnet_[port].pkeys = shared;
  }

  sm::Subnet subnet_;
  boost::unordered_flat_map<std::uint32_t, NodeIndex> nodes_;  // by the master's index
  std::vector<std::tuple<PortIndex, std::uint32_t, PortNumber>> cables_;
  std::map<Guid, routing::SharedTable> tables_;
  std::map<sm::PKeyTable, std::shared_ptr<const sm::PKeyTable>> pkey_tables_;
};

}  // namespace

std::uint32_t count_pieces(const sm::View& view) {
  return static_cast<std::uint32_t>(1 + 2 * view.subnet().node_slots());
}

ViewPage encode_view_page(const sm::View* base, const sm::View& view, std::uint32_t first_piece,
                          std::size_t most_bytes, std::size_t most_pieces) {
  ByteWriter writer;
  ByteString before;
  ByteString after;
  std::uint32_t piece = first_piece;
  for (; piece < count_pieces(view) && piece - first_piece < most_pieces && writer.size() < most_bytes;
       ++piece)
    put_patches(piece, piece_of(base, piece, before), piece_of(&view, piece, after), writer);
  return {writer.take(), piece};
}

void ViewImage::apply(ByteView patches, std::uint32_t piece_count) {
  require_that(piece_count % 2 == 1 && piece_count < kMostPieces);
  pieces_.resize(piece_count);
  for (ByteReader reader(patches); !reader.at_end();) {
    const auto piece = reader.get<std::uint32_t>();
    const std::size_t length = reader.get<std::uint32_t>();
    const std::size_t offset = reader.get<std::uint32_t>();
    const ByteView bytes = reader.take_counted();
    // A piece grows only by bytes that are sent.
    require_that(piece < piece_count && length <= kLargestPiece && offset + bytes.size() <= length &&
                 offset <= pieces_[piece].size());
    ByteString& held = pieces_[piece];
    size_ -= held.size();
    held.resize(std::min(length, std::max(held.size(), offset + bytes.size())));
    size_ += held.size();
    require_that(size_ <= kLargestImage);
    std::ranges::copy(bytes, held.begin() + static_cast<std::ptrdiff_t>(offset));
  }
}

sm::FormerView ViewImage::decode() && {
  require_that(!pieces_.empty());
  ViewDecoder decoder;
  for (std::uint32_t slot = 0; 2 * slot + 1 < pieces_.size(); ++slot) {
    if (const ByteString& node = pieces_[2 * slot + 1]; !node.empty())
      decoder.add_node(slot, node, std::move(pieces_[2 * slot + 2]));
  }
  return std::move(decoder).finish(ByteReader(pieces_.front()).get<Lid>());
}

}  // namespace ibsmd::daemon
