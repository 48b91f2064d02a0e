#include "daemon/ha/view/view_copy.hpp"

namespace ibsmd::daemon {

void ViewCopy::note_latest(std::uint32_t number, TimePoint now) {
  if (number == 0) *this = {};
  latest_ = number;
  last_heard_ = now;
}

ViewRequest ViewCopy::next_request() const {
  return ViewRequest()
      .set(ViewRequest::kHeld, held_)
      .set(ViewRequest::kFetched, fetched_)
      .set(ViewRequest::kPiece, next_piece_);
}

void ViewCopy::apply(ByteView reply) {
  ViewCopy before = std::exchange(*this, {});
  ByteReader reader(reply);
  const auto head = reader.get<ViewReply>();
  const bool is_first = head[ViewReply::kFirstPiece] == 0;
  const bool follows_on = is_first ? before.is_whole() && head[ViewReply::kBase] == before.held_
                                   : head[ViewReply::kView] == before.fetched_ &&
                                         head[ViewReply::kFirstPiece] == before.next_piece_;
  if (is_first && head[ViewReply::kBase] == 0) {
    before.image_ = {};
  } else if (!follows_on) {
    throw Undecodable("it continues another view");
  }
  before.image_.apply(reader.take(head[ViewReply::kLength]), head[ViewReply::kPieceCount]);

  *this = std::move(before);
  const bool is_last = head[ViewReply::kNextPiece] >= head[ViewReply::kPieceCount];
  latest_ = std::max(latest_, head[ViewReply::kView]);
  held_ = is_last ? head[ViewReply::kView] : 0;
  fetched_ = is_last ? 0 : head[ViewReply::kView];
  next_piece_ = is_last ? 0 : head[ViewReply::kNextPiece];
}

std::optional<ViewImage> ViewCopy::take(TimePoint since) {
  ViewCopy taken = std::exchange(*this, {});
  return taken.is_whole() && !taken.is_behind() && taken.last_heard_ >= since
             ? std::optional(std::move(taken.image_))
             : std::nullopt;
}

}  // namespace ibsmd::daemon
