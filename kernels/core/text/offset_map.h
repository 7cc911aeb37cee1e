// The stored format of offset maps, which docs/offset-maps.md describes.
#ifndef KERNELS_CORE_TEXT_OFFSET_MAP_H_
#define KERNELS_CORE_TEXT_OFFSET_MAP_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/core/text/offsets.h"

namespace ragged_ext::text {

// The first byte is in no UTF-8 text, so a text passed by mistake is never taken for a map.
constexpr char kMapMagic[] = {'\xFE', 'R', 'X'};
constexpr uint8_t kMapVersion = 1;
// The last byte is never zero, since NumPy's byte strings drop trailing zeros.
constexpr char kMapEnd = '\xFF';

// Edits follow it, in the order of the text.
struct MapHeader {
  // With no more arguments, this and kMapEnd are the whole map of an unchanged text.
  explicit MapHeader(size_t source_bytes, uint32_t edits_checksum = 0)
      : checksum(sizeof(MapHeader) + source_bytes + edits_checksum), source_bytes(source_bytes) {}

  char magic[3] = {kMapMagic[0], kMapMagic[1], kMapMagic[2]};
  uint8_t version = kMapVersion;
  uint32_t checksum;
  uint32_t source_bytes;
};

constexpr size_t kLongEditBytes = 14;

// After `kept` unchanged bytes, `removed` bytes of the source became `added` bytes.
char* WriteEdit(size_t kept, size_t removed, size_t added, char* out);

// `kept` is below 256, and the others below 16.
inline char* WriteShortEdit(size_t kept, size_t removed, size_t added, char* out) {
  out[0] = static_cast<char>(removed << 4 | added);
  out[1] = static_cast<char>(kept);
  return out + 2;
}

// Writes the edits of a map that has some, after `kept` more unchanged bytes.
char* CopyEdits(std::string_view map, size_t kept, char* out);

// Writes the header before the edits, and the last byte at `end`. Returns the map.
std::string_view FinishMap(size_t source_bytes, char* map, char* end);

// Checks the map, and loads it from the source to the normalized text. Throws InvalidInput with
// a message that follows the map's name.
void ReadMap(std::string_view map, Alignment& alignment);

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_OFFSET_MAP_H_
