// The kernel that carries offsets and spans through offset maps, or between bytes and characters.
#include <algorithm>
#include <string>
#include <vector>

#include "kernels/core/text/alignment.h"
#include "kernels/core/text/offset_map.h"
#include "kernels/core/text/pairing.h"
#include "kernels/support/call.h"
#include "kernels/support/offset_map_variant.h"
#include "kernels/support/operands.h"
#include "kernels/support/strings.h"
#include "ops/support/status.h"
#include "ops/text/offsets.h"

namespace ragged_ext::text {
namespace {

// The operand in the inputs INPUT and INPUT_splits.
struct Operand {
  Operand(Call& call, const std::string& input, std::string_view name) : shape{name, {}} {
    tf::OpInputList splits;
    Check(call.op()->input(input, &values));
    Check(call.op()->input_list(input + "_splits", &splits));
    if (values->dims() == 0) {
      if (splits.size() > 0) Fail<InvalidShape>(name, " has row splits, but scalar values");
      return;
    }
    std::vector<Splits>& dimensions = shape.dimensions;
    dimensions.resize(1 + splits.size());
    int64_t items = values->dim_size(0);
    for (int i = splits.size(); i > 0; --i) {
      dimensions[i] =
          ReadSplits(call, splits[i - 1], items, "the row splits of " + std::string(name));
      items = dimensions[i].rows;
    }
    dimensions[0] = Splits::Uniform(1, items);
    for (int i = 1; i < values->dims(); ++i) {
      MultiplySizes(shape.Count(), values->dim_size(i));
      dimensions.push_back(Splits::Uniform(shape.Count(), values->dim_size(i)));
    }
  }

  const tf::Tensor* values = nullptr;
  Nesting shape;
};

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
      : Kernel(construction, Attribute<std::string>(construction, "function")),
        function_(Attribute<std::string>(construction, "function")) {}

  void Run(Call& call) const override {
    const Lookup& lookup = FindLookup(function_);
    const bool spans = num_outputs() == 2;
    const Operand strings(call, "strings", lookup.strings_name());
    const Operand offsets(call, spans ? "starts" : "offsets", lookup.offsets_name);
    std::vector<int64_t> storage;
    const Splits rows = Pair(strings.shape, offsets.shape, storage);

    absl::InlinedVector<Query, 2> queries = {
        {offsets.values, nullptr, spans ? Rounding::kDown : Rounding::kUp}};
    if (spans) {
      const Operand ends(call, "ends", "ends");
      CheckSameShape(offsets.shape, ends.shape);
      queries.push_back({ends.values, nullptr, Rounding::kUp});
    }
    for (size_t i = 0; i < queries.size(); ++i) {
      queries[i].found = &call.Output(i, queries[i].offsets->shape().dim_sizes());
    }

    // Tasks share out offsets plus rows. Each reads again the one string that it may share.
    constexpr int64_t kTaskSize = 4096;
    const int64_t work = rows.items + rows.rows;
    const int64_t tasks_per_thread = call.Threads() > 1 && rows.rows > 32 * call.Threads() ? 4 : 1;
    const int64_t tasks =
        std::clamp<int64_t>(work / kTaskSize, 1, call.Threads() * tasks_per_thread);
    call.ParallelFor(tasks, [&](int64_t task) {
      const int64_t first = work * task / tasks, last = work * (task + 1) / tasks;
      Alignment alignment;
      for (int64_t row = RowAtStep(rows, first); row < rows.rows && rows[row] + row < last; ++row) {
        Align(lookup, *strings.values, row, alignment);
        const int64_t begin = std::max(rows[row], first - row - 1);
        const int64_t end = std::min(rows[row + 1], last - row - 1);
        for (const Query& query : queries) {
          if (query.offsets->dtype() == tf::DT_INT32) {
            query.RunAs<int32_t>(alignment, lookup.from, begin, end);
          } else {
            query.RunAs<int64_t>(alignment, lookup.from, begin, end);
          }
        }
      }
    });
  }

 private:
  // Each row takes one step, and one more for each of its offsets.
  static int64_t RowAtStep(const Splits& rows, int64_t step) {
    int64_t row = 0;
    for (int64_t range = rows.rows; range > 1; range -= range / 2) {
      if (const int64_t later = row + range / 2; rows[later] + later <= step) row = later;
    }
    return row;
  }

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
