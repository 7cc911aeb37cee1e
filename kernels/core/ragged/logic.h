// Reductions of bools: how many are true, whether any is, and whether all are.
#ifndef KERNELS_CORE_RAGGED_LOGIC_H_
#define KERNELS_CORE_RAGGED_LOGIC_H_

#include <cstdint>

#include "kernels/core/common/passes.h"
#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/mask.h"
#include "kernels/core/ragged/rows.h"

namespace ragged_ext {

enum class Logic { kCount, kAny, kAll };

}  // namespace ragged_ext

RX_BEGIN_TARGET

// 1 for each value that is true.
struct Truths : Pass<Add, uint32_t> {
  const uint8_t* values;

  template <class At>
  RX_HD Vec<uint32_t, At::kWidth> operator()(const At& at) const {
    // Widened in two steps, since compilers take the lanes one by one for a single step.
    return (Convert<uint32_t, At::kWidth>(Convert<uint16_t, At::kWidth>(at.Value(values))) + 255) >>
           8;
  }
  static constexpr bool kVectorsAlong = false;
};

// Turns a row's count of true values into its result.
struct StoreLogic {
  void* out;
  Logic logic;
  int32_t empty;

  RX_HD void Write(int64_t length, int64_t index, int64_t truths) const {
    const int32_t result = logic == Logic::kCount ? truths
                           : logic == Logic::kAny ? truths > 0
                                                  : truths == length;
    const int32_t is_empty = -int32_t{length == 0},
                  chosen = (result & ~is_empty) | (empty & is_empty);
    logic == Logic::kCount ? void(static_cast<int32_t*>(out)[index] = chosen)
                           : void(static_cast<uint8_t*>(out)[index] = chosen);
  }

  template <int N>
  RX_HD void Write(int64_t /*row*/, int64_t length, int64_t index, Vec<uint32_t, N> truths,
                   int64_t count) const {
    uint32_t lanes[N];
    StoreFirst<N>(lanes, truths, N);
    for (int lane = 0; lane < count; ++lane) Write(length, index + lane, lanes[lane]);
  }
};

// Counts are int32, and the other results bools.
inline void ReduceBools(Context& context, Rows input, Logic logic, int32_t empty, void* out) {
  const Splits rows = input.splits;
  const auto* values = static_cast<const uint8_t*>(input.data);
  const StoreLogic store{out, logic, empty};
  if (logic == Logic::kCount || input.width != 1) CheckIndicesFit(context, rows);
  if (input.width != 1) return ReduceRows(context, rows, input.width, store, Truths{{}, values});
  // As bits with running counts, a row of any length takes two look-ups.
  const MaskBits mask = ReadMask(context, values, rows.items);
  const auto count = [=] RX_HD(int64_t row) {
    store.Write(rows.Length(row), row, mask.KeptBefore(rows[row + 1]) - mask.KeptBefore(rows[row]));
  };
  ForEach(context, rows.rows, count, 32);
}

RX_END_TARGET

RX_EXPORT(ReduceBools);

#endif  // KERNELS_CORE_RAGGED_LOGIC_H_
