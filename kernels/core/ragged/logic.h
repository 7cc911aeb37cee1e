// Reductions of bools: how many are true, whether any is, and whether all are.
#ifndef KERNELS_CORE_RAGGED_LOGIC_H_
#define KERNELS_CORE_RAGGED_LOGIC_H_

#include <cstdint>

#include "kernels/core/common/passes.h"
#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"

namespace ragged_ext {

enum class Logic { kCount, kAny, kAll };

}  // namespace ragged_ext

RX_BEGIN_TARGET

// 1 for each value that is `sought`, and 0 for the others.
template <class Combine>
struct Matches : Pass<Combine, uint32_t> {
  const uint8_t* values;
  bool sought;

  template <class At>
  RX_HD Vec<uint32_t, At::kWidth> operator()(const At& at) const {
    return ((Convert<uint32_t, At::kWidth>(at.Value(values)) + 255) >> 8) ^ uint32_t { !sought };
  }
};

struct StoreTruth {
  uint8_t* out;
  bool negated, empty;

  template <int N>
  RX_HD void Write(int64_t /*row*/, int64_t length, int64_t index, Vec<uint32_t, N> found,
                   int64_t count) const {
    const uint32_t is_empty = length == 0;
    StoreFirst<N>(
        out + index,
        Convert<uint8_t, N>(((found ^ uint32_t{negated}) & (is_empty - 1)) | (is_empty & empty)),
        count);
  }
};

// Counts are int32, and the other results bools.
inline void ReduceBools(Context& context, Rows input, Logic logic, int32_t empty, void* out) {
  const auto* values = static_cast<const uint8_t*>(input.data);
  if (logic == Logic::kCount) {
    CheckIndicesFit(context, input.splits);
    return ReduceRows(context, input.splits, input.width,
                      StoreTotal<uint32_t>{static_cast<uint32_t*>(out), uint32_t(empty)},
                      Matches<Add>{{}, values, true});
  }
  const bool all = logic == Logic::kAll;
  ReduceRows(context, input.splits, input.width,
             StoreTruth{static_cast<uint8_t*>(out), all, empty != 0},
             Matches<Extreme<true>>{{}, values, !all});
}

RX_END_TARGET

RX_EXPORT(ReduceBools);

#endif  // KERNELS_CORE_RAGGED_LOGIC_H_
