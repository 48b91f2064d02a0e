#include "daemon/ha/view/view_source.hpp"

namespace ibsmd::daemon {
namespace {

// A page is made in one turn of the reactor.
constexpr std::size_t kBytesPerPage = std::size_t{256} << 10;
constexpr std::size_t kPiecesPerPage = 4096;
// Each may keep two views alive.
constexpr std::size_t kMostWarmStandbys = 4;

}  // namespace

void ViewSource::offer(std::shared_ptr<const sm::View> view) {
  latest_ = {std::move(view), latest_.number + 1};
}

std::optional<ByteString> ViewSource::answer(Lid standby, const ViewRequest& request) {
  if (!latest_.view || (!transfers_.contains(standby) && transfers_.size() >= kMostWarmStandbys))
    return std::nullopt;
  Transfer& transfer = transfers_[standby];
  std::uint32_t piece = request[ViewRequest::kPiece];
  if (!transfer.target.view || request[ViewRequest::kFetched] != transfer.target.number) {
    const std::uint32_t held = request[ViewRequest::kFetched] == 0 ? request[ViewRequest::kHeld] : 0;
    if (held != transfer.base.number) transfer.base = {};
    transfer.target = latest_;
    piece = 0;
  }

  const sm::View& view = *transfer.target.view;
  const ViewPage page =
      encode_view_page(transfer.base.view.get(), view, piece, kBytesPerPage, kPiecesPerPage);
  ViewReply head;
  head.set(ViewReply::kBase, transfer.base.number).set(ViewReply::kView, transfer.target.number);
  head.set(ViewReply::kFirstPiece, piece).set(ViewReply::kNextPiece, page.next_piece);
  head.set(ViewReply::kPieceCount, count_pieces(view));
  head.set(ViewReply::kLength, static_cast<std::uint32_t>(page.patches.size()));
  if (page.next_piece >= count_pieces(view)) {
    // If this page is lost, the standby starts from nothing.
    transfer = {.base = std::move(transfer.target), .has_ended_one = true};
  }
  return ByteWriter().put(head, page.patches).take();
}

bool ViewSource::has_sent_one_to(Lid standby) const {
  const auto transfer = transfers_.find(standby);
  return transfer != transfers_.end() && transfer->second.has_ended_one;
}

}  // namespace ibsmd::daemon
