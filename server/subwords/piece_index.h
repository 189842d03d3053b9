#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "scorenet/stored/transformer.pb.h"

namespace scorenet {

// Finds the pieces of a vocabulary that a text starts with. The vocabulary must outlive it.
class PieceIndex {
 public:
  explicit PieceIndex(const stored::Subwords& subwords) {
    for (int id = 0; id < subwords.pieces_size(); ++id) {
      if (!subwords.pieces(id).empty()) sorted_.push_back({subwords.pieces(id), static_cast<uint32_t>(id)});
    }
    std::ranges::stable_sort(sorted_, {}, &Piece::text);
  }

  // Calls `visit(id, length)` for each, the shortest first.
  template <typename Visit>
  void ForEachPrefix(std::string_view text, const Visit& visit) const {
    auto begin = sorted_.begin();
    auto end = sorted_.end();
    for (size_t i = 0; i < text.size() && begin != end; ++i) {
      const auto byte_of = [i](const Piece& piece) {
        return piece.text.size() > i ? int{static_cast<uint8_t>(piece.text[i])} : -1;
      };
      const int byte = static_cast<uint8_t>(text[i]);
      begin = std::ranges::lower_bound(begin, end, byte, {}, byte_of);
      end = std::ranges::upper_bound(begin, end, byte, {}, byte_of);
      if (begin != end && begin->text.size() == i + 1) visit(begin->id, i + 1);
    }
  }

 private:
  struct Piece {
    std::string_view text;
    uint32_t id;
  };
  std::vector<Piece> sorted_;
};

}  // namespace scorenet
