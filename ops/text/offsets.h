// The functions that carry offsets through an alignment. Two ops serve them all.
#ifndef OPS_TEXT_OFFSETS_H_
#define OPS_TEXT_OFFSETS_H_

#include <string_view>

#include "kernels/core/error.h"
#include "kernels/core/text/offsets.h"

namespace ragged_ext::text {

struct Lookup {
  std::string_view function;
  bool reads_maps;  // Otherwise it aligns the bytes of texts with their characters.
  Side from;
  std::string_view offsets_name;

  std::string_view strings_name() const { return reads_maps ? "offsets_map" : "input"; }
};

inline const Lookup& FindLookup(std::string_view function) {
  static constexpr Lookup kLookups[] = {
      {"find_source_offsets", true, Side::kTarget, "input_offsets"},
      {"find_source_spans", true, Side::kTarget, "starts"},
      {"find_normalized_spans", true, Side::kSource, "starts"},
      {"byte_to_char_offsets", false, Side::kSource, "offsets"},
      {"char_to_byte_offsets", false, Side::kTarget, "offsets"},
  };
  for (const Lookup& lookup : kLookups) {
    if (lookup.function == function) return lookup;
  }
  Fail("unknown function");
}

}  // namespace ragged_ext::text

#endif  // OPS_TEXT_OFFSETS_H_
