// The stored format of offset maps, which docs/offset-maps.md describes.
#ifndef KERNELS_CORE_TEXT_OFFSET_MAP_H_
#define KERNELS_CORE_TEXT_OFFSET_MAP_H_

#include <cstddef>
#include <string_view>

#include "kernels/core/text/alignment.h"

namespace ragged_ext::text {

// A map is written as BeginMap, then WriteEdit for each replacement in order, then EndMap.
// The first two write at most this much, and return the end of what they wrote.
constexpr size_t kMapStepBytes = 24;

char* BeginMap(size_t source_bytes, char* map);

// After `kept` unchanged bytes, `removed` bytes of the source became `added` bytes.
char* WriteEdit(size_t kept, size_t removed, size_t added, char* out);

// `kept` is below 256, and the others below 16.
inline char* WriteShortEdit(size_t kept, size_t removed, size_t added, char* out) {
  out[0] = static_cast<char>(removed << 4 | added);
  out[1] = static_cast<char>(kept);
  return out + 2;
}

std::string_view EndMap(char* map, char* end);

// Checks the map, and loads it from the source to the normalized text. Throws InvalidInput with
// a message that follows the map's name.
void ReadMap(std::string_view map, Alignment& alignment);

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_OFFSET_MAP_H_
