// A view as bytes, for the mirror and the disk. docs/dev/stored-state.md gives the format.
#pragma once

#include "daemon/ha/bytes.hpp"
#include "sm/subnet/former_view.hpp"
#include "sm/subnet/view.hpp"

namespace ibsmd::daemon {

// A view is cut into pieces that change independently: a head, and then each node and its table.
std::uint32_t count_pieces(const sm::View& view);

struct ViewPage {
  ByteString patches;
  std::uint32_t next_piece = 0;
};

// What turns `base`, which may be null, into `view`, from `first_piece` on. It stops once it has about
// `most_bytes`, or has compared `most_pieces`.
ViewPage encode_view_page(const sm::View* base, const sm::View& view, std::uint32_t first_piece,
                          std::size_t most_bytes, std::size_t most_pieces);

// The pieces. A standby decodes nothing until it takes over. Both calls throw Undecodable.
class ViewImage {
 public:
  void apply(ByteView patches, std::uint32_t piece_count);
  sm::FormerView decode() &&;

 private:
  std::vector<ByteString> pieces_;
  std::size_t size_ = 0;
};

}  // namespace ibsmd::daemon
