#include "kernels/core/text/offset_map.h"

#include <cstdint>
#include <cstring>

#include "kernels/core/error.h"
#include "kernels/core/text/utf8.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "maps are little-endian");

namespace ragged_ext::text {
namespace {

// 0xFE is in no UTF-8 text, so a text passed by mistake is never taken for a map.
constexpr std::string_view kMagic = "\xFERX";
constexpr uint8_t kVersion = 1;
constexpr size_t kChecksumAt = 4, kLengthAt = 8, kHeaderBytes = 12;
constexpr size_t kLongEditBytes = 14;

template <class T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

char* Store(uint32_t value, char* out) {
  std::memcpy(out, &value, sizeof(value));
  return out + sizeof(value);
}

// Odd weights catch every change within one word, and their order catches swaps.
uint32_t Checksum(std::string_view map) {
  uint32_t sum = map.size(), weight = 1;
  size_t at = kLengthAt;
  for (; at + 4 <= map.size(); at += 4, weight += 2) sum += weight * Load<uint32_t>(&map[at]);
  return at < map.size() ? sum + weight * Load<uint16_t>(&map[at]) : sum;
}

[[noreturn]] void Damaged(const char* how) { Fail("is damaged: ", how); }

}  // namespace

char* BeginMap(size_t source_bytes, char* map) {
  std::memcpy(map, kMagic.data(), kMagic.size());
  map[kMagic.size()] = kVersion;
  return Store(source_bytes, map + kLengthAt);
}

char* WriteEdit(size_t kept, size_t removed, size_t added, char* out) {
  if (kept < 256 && removed < 16 && added < 16) return WriteShortEdit(kept, removed, added, out);
  out[0] = out[1] = 0;
  return Store(added, Store(removed, Store(kept, out + 2)));
}

std::string_view EndMap(char* map, char* end) {
  const std::string_view bytes(map, end - map);
  Store(Checksum(bytes), map + kChecksumAt);
  return bytes;
}

void ReadMap(std::string_view map, Alignment& alignment) {
  // Padding a batch of maps adds empty strings, as it does to the texts.
  if (map.empty()) return alignment.Start(0).Finish(0);
  if (map.size() <= kMagic.size() || map.substr(0, kMagic.size()) != kMagic) {
    Fail("is not an offset map: pass the offsets_map that normalize_utf8_with_offsets_map or ",
         "case_fold_utf8_with_offsets_map returned");
  }
  if (const int version = static_cast<uint8_t>(map[kMagic.size()]); version != kVersion) {
    Fail("has format version ", version, ", but this release reads version ", int{kVersion});
  }
  if (map.size() < kHeaderBytes || map.size() % 2 != 0) Damaged("it is cut short");
  if (Load<uint32_t>(&map[kChecksumAt]) != Checksum(map)) Damaged("its checksum is wrong");

  Alignment::Writer writer = alignment.Start((map.size() - kHeaderBytes) / 2);
  const char* const end = map.data() + map.size();
  for (const char* edit = map.data() + kHeaderBytes; edit != end;) {
    if (const uint32_t word = Load<uint16_t>(edit); (word & 0xF0) != 0) {
      writer.Add(word >> 8, word >> 4 & 15, word & 15);
      edit += 2;
    } else {
      if (word != 0 || end - edit < std::ptrdiff_t{kLongEditBytes} ||
          Load<uint32_t>(edit + 6) == 0) {
        Damaged("it holds an invalid edit");
      }
      writer.Add(Load<uint32_t>(edit + 2), Load<uint32_t>(edit + 6), Load<uint32_t>(edit + 10));
      edit += kLongEditBytes;
      if (writer.source() + writer.target() > 2 * kMaxStringBytes) break;
    }
  }
  const uint64_t length = Load<uint32_t>(&map[kLengthAt]);
  if (writer.source() > length || length > kMaxStringBytes ||
      writer.target() + (length - writer.source()) > kMaxStringBytes) {
    Damaged("its edits do not fit the text's length");
  }
  writer.Finish(length - writer.source());
}

}  // namespace ragged_ext::text
