// The stored format of offset maps, which docs/offset-maps.md describes.
#ifndef KERNELS_CORE_TEXT_OFFSET_MAP_H_
#define KERNELS_CORE_TEXT_OFFSET_MAP_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "kernels/core/text/alignment.h"

namespace ragged_ext::text {

// A map is written as BeginMap, then WriteEdit for each replacement in order, then EndMap.
// The first two write at most this much, and return the end of what they wrote.
constexpr size_t kMapStepBytes = 24;

char* BeginMap(size_t source_bytes, char* map);

char* WriteLongEdit(size_t kept, size_t removed, size_t added, char* out);

// After `kept` unchanged bytes, `removed` bytes of the source became `added` bytes.
inline char* WriteEdit(size_t kept, size_t removed, size_t added, char* out) {
  if (__builtin_expect((kept >> 4 | removed | added) >= 16, false)) {
    return WriteLongEdit(kept, removed, added, out);
  }
  const uint16_t edit = removed << 4 | added | kept << 8;
  std::memcpy(out, &edit, sizeof(edit));
  return out + sizeof(edit);
}

std::string_view EndMap(char* map, char* end);

// Checks the map, and loads it from the source to the normalized text. Throws InvalidInput with
// a message that follows the map's name.
void ReadMap(std::string_view map, Alignment& alignment);

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_OFFSET_MAP_H_
