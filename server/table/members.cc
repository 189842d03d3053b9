#include "server/table/members.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "server/table/unicode.h"

namespace scorenet {
namespace {

// Layout of a packed cell: the entries, the offset of each, then their count. An entry is this header, then
// the name, the key and the payload.
struct EntryHeader {
  uint32_t name_bytes;
  uint32_t key_bytes;
  uint32_t payload_bytes : 28;
  uint32_t kind : 4;
};

template <typename T>
T Read(std::string_view bytes, size_t at) {
  T value{};
  std::memcpy(&value, bytes.data() + at, sizeof(value));
  return value;
}

template <typename T>
void Write(const T& value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

Members::Member ReadEntry(std::string_view entries, size_t start) {
  const auto header = Read<EntryHeader>(entries, start);
  const std::string_view rest = entries.substr(start + sizeof(header));
  return {rest.substr(0, header.name_bytes), rest.substr(header.name_bytes, header.key_bytes),
          Cell::FromPayload(static_cast<Cell::Kind>(header.kind),
                            rest.substr(header.name_bytes + header.key_bytes, header.payload_bytes))};
}

}  // namespace

size_t Members::size() const {
  return packed_.empty() ? 0 : Read<uint32_t>(packed_, packed_.size() - sizeof(uint32_t));
}

Members::Member Members::operator[](size_t position) const {
  const size_t at = packed_.size() - (size() + 1 - position) * sizeof(uint32_t);
  Member member = ReadEntry(packed_, Read<uint32_t>(packed_, at));
  member.cell.format = format_;
  return member;
}

Cell Members::Find(std::string_view path) const {
  // A key may itself contain dots, so try splitting the path at each one.
  for (size_t end = path.find('.');; end = path.find('.', end + 1)) {
    const std::string_view key = path.substr(0, end);
    size_t low = 0;
    for (size_t high = size(); low < high;) {
      const size_t middle = (low + high) / 2;
      (*this)[middle].key < key ? low = middle + 1 : high = middle;
    }
    const Cell found =
        low < size() && (*this)[low].key == key ? (*this)[low].cell : Cell{.kind = Cell::Kind::kAbsent};
    if (end == std::string_view::npos) return found;
    if (found.kind == Cell::Kind::kObject) return Members(found).Find(path.substr(end + 1));
    if (!found.is_absent() && IsMissing(found)) return Cell::Null();
  }
}

void MembersBuilder::Add(std::string_view name, const Cell& cell) {
  std::string storage;
  const std::string_view key = Fold(name, storage);
  const std::string_view payload = cell.Payload();
  starts_.push_back(entries_.size());
  Write(EntryHeader{static_cast<uint32_t>(name.size()), static_cast<uint32_t>(key.size()),
                    static_cast<uint32_t>(payload.size()), static_cast<uint32_t>(cell.kind)},
        entries_);
  entries_.append(name).append(key).append(payload);
}

Cell MembersBuilder::Finish(Cell::Kind kind, std::string& storage) {
  const auto names = [this](uint32_t start) {
    const Members::Member member = ReadEntry(entries_, start);
    return std::pair(member.key, member.name);
  };
  if (kind == Cell::Kind::kObject) std::ranges::sort(starts_, {}, names);
  // The entries are copied in order, so that equal objects have equal bytes.
  storage.clear();
  for (uint32_t& start : starts_) {
    const auto header = Read<EntryHeader>(entries_, start);
    const size_t bytes = sizeof(header) + header.name_bytes + header.key_bytes + header.payload_bytes;
    storage.append(entries_, std::exchange(start, storage.size()), bytes);
  }
  for (const uint32_t start : starts_) Write(start, storage);
  Write(static_cast<uint32_t>(starts_.size()), storage);
  return {.kind = kind, .packed = storage};
}

}  // namespace scorenet
