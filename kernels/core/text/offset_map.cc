#include "kernels/core/text/offset_map.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/core/error.h"
#include "kernels/core/text/utf8.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "maps are little-endian");

namespace ragged_ext::text {
namespace {

constexpr size_t kHeaderBytes = sizeof(MapHeader);
static_assert(kHeaderBytes == 12);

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
uint32_t EditsChecksum(std::string_view edits) {
  uint32_t sum = edits.size(), weight = 3;
  size_t at = 0;
  for (; at + 4 <= edits.size(); at += 4, weight += 2) sum += weight * Load<uint32_t>(&edits[at]);
  return at < edits.size() ? sum + weight * Load<uint16_t>(&edits[at]) : sum;
}

[[noreturn]] void Damaged(const char* how) { Fail("is damaged: ", how); }

}  // namespace

char* WriteEdit(size_t kept, size_t removed, size_t added, char* out) {
  if (kept < 256 && removed < 16 && added < 16) return WriteShortEdit(kept, removed, added, out);
  out[0] = out[1] = 0;
  return Store(added, Store(removed, Store(kept, out + 2)));
}

char* CopyEdits(std::string_view map, size_t kept, char* out) {
  const char* edit = map.data() + kHeaderBytes;
  if (const uint32_t word = Load<uint16_t>(edit); word != 0) {
    out = WriteEdit(kept + (word >> 8), word >> 4 & 15, word & 15, out);
    edit += 2;
  } else {
    out = WriteEdit(kept + Load<uint32_t>(edit + 2), Load<uint32_t>(edit + 6),
                    Load<uint32_t>(edit + 10), out);
    edit += kLongEditBytes;
  }
  return std::copy(edit, &map.back(), out);
}

std::string_view FinishMap(size_t source_bytes, char* map, char* end) {
  const std::string_view bytes(map, end - map);
  const MapHeader header(source_bytes, EditsChecksum(bytes.substr(kHeaderBytes)));
  std::memcpy(map, &header, kHeaderBytes);
  *end = kMapEnd;
  return {map, bytes.size() + 1};
}

void ReadMap(std::string_view map, Alignment& alignment) {
  // Padding a batch of maps adds empty strings, as it does to the texts.
  if (map.empty()) return alignment.Start(0).Finish(0);
  if (map.size() <= sizeof(kMapMagic) || std::memcmp(map.data(), kMapMagic, sizeof(kMapMagic))) {
    Fail("is not an offset map: pass the offsets_map that normalize_utf8_with_offsets_map or ",
         "case_fold_utf8_with_offsets_map returned");
  }
  if (const int version = static_cast<uint8_t>(map[offsetof(MapHeader, version)]);
      version != kMapVersion) {
    Fail("has format version ", version, ", but this release reads version ", int{kMapVersion});
  }
  if (map.size() <= kHeaderBytes || map.size() % 2 == 0 || map.back() != kMapEnd) {
    Damaged("it does not end as a map does");
  }
  map.remove_suffix(1);
  const uint64_t length = Load<uint32_t>(&map[offsetof(MapHeader, source_bytes)]);
  const MapHeader expected(length, EditsChecksum(map.substr(kHeaderBytes)));
  if (std::memcmp(map.data(), &expected, kHeaderBytes) != 0) Damaged("its checksum is wrong");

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
  if (writer.source() > length || length > kMaxStringBytes ||
      writer.target() + (length - writer.source()) > kMaxStringBytes) {
    Damaged("its edits do not fit the text's length");
  }
  writer.Finish(length - writer.source());
}

}  // namespace ragged_ext::text
