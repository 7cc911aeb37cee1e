// The kernel that carries offsets and spans through offset maps, or between bytes and characters.
#include <string>
#include <vector>

#include "kernels/core/text/offset_map.h"
#include "kernels/core/text/offsets.h"
#include "kernels/core/text/pairing.h"
#include "kernels/support/call.h"
#include "kernels/support/offset_map_variant.h"
#include "kernels/support/strings.h"
#include "kernels/text/nested_input.h"
#include "ops/text/offsets.h"

namespace ragged_ext::text {
namespace {

// A tensor of offsets, and the one for what is found.
struct Query {
  template <class Offset>
  void RunAs(const Alignment& alignment, Side from, int64_t begin, int64_t end) const {
    alignment.Translate(from, rounding, Data<Offset>(*offsets) + begin, end - begin,
                        Data<Offset>(*found) + begin);
  }

  const tf::Tensor* offsets;
  tf::Tensor* found;
  Rounding rounding;
};

std::string_view BytesAt(const tf::Tensor& strings, int64_t index) {
  if (strings.dtype() == tf::DT_STRING) return View(Data<tf::tstring>(strings)[index]);
  const tf::Variant& variant = Data<tf::Variant>(strings)[index];
  const auto* map = variant.get<OffsetMapVariant>();
  if (map == nullptr) Fail("is not an offset map, but a variant of \"", variant.TypeName(), "\"");
  return View(map->bytes);
}

class LookupKernel : public Kernel {
 public:
  explicit LookupKernel(tf::OpKernelConstruction* construction)
      : Kernel(construction), function_(Attribute<std::string>(construction, "function")) {}

  void Run(Call& call) const override {
    const Lookup& lookup = FindLookup(function_);
    const bool spans = num_outputs() == 2;
    const NestedInput strings(call, "strings", lookup.strings_name());
    const NestedInput offsets(call, spans ? "starts" : "offsets", lookup.offsets_name);
    std::vector<int64_t> storage;
    const Splits rows = Pair(strings.shape, offsets.shape, storage);

    absl::InlinedVector<Query, 2> queries = {
        {offsets.values, nullptr, spans ? Rounding::kDown : Rounding::kUp}};
    if (spans) {
      const NestedInput ends(call, "ends", "ends");
      CheckSameShape(offsets.shape, ends.shape);
      queries.push_back({ends.values, nullptr, Rounding::kUp});
    }
    for (size_t i = 0; i < queries.size(); ++i) {
      queries[i].found = &call.Output(i, queries[i].offsets->shape().dim_sizes());
    }

    ForEachRowPart<Alignment>(call, rows,
                              [&](Alignment& alignment, int64_t row, int64_t begin, int64_t end) {
                                Align(lookup, *strings.values, row, alignment);
                                for (const Query& query : queries) {
                                  if (query.offsets->dtype() == tf::DT_INT32) {
                                    query.RunAs<int32_t>(alignment, lookup.from, begin, end);
                                  } else {
                                    query.RunAs<int64_t>(alignment, lookup.from, begin, end);
                                  }
                                }
                              });
  }

 private:
  static void Align(const Lookup& lookup, const tf::Tensor& strings, int64_t index,
                    Alignment& alignment) {
    try {
      (lookup.reads_maps ? ReadMap : AlignCharacters)(BytesAt(strings, index), alignment);
    } catch (const InvalidInput& error) {
      Fail("element ", index, " of ", lookup.strings_name(), " ", error.what());
    }
  }

  const std::string function_;
};

REGISTER_KERNEL_BUILDER(Name("RaggedExt>FindOffsets").Device(tf::DEVICE_CPU), LookupKernel);
REGISTER_KERNEL_BUILDER(Name("RaggedExt>FindSpans").Device(tf::DEVICE_CPU), LookupKernel);

}  // namespace
}  // namespace ragged_ext::text
