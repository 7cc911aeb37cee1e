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

// Stops at the first value of a long row that decides it.
inline void DecideLongRows(Context& context, Splits rows, const uint8_t* values, StoreLogic store) {
  const bool sought = store.logic == Logic::kAny;
  uint8_t* found = context.Scratch<uint8_t>(rows.rows);
  ForEach(context, rows.rows, [=] RX_HD(int64_t row) { found[row] = 0; });
  const auto seek = [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    for (; begin < end; begin += 64) {
      const int64_t count = Min<int64_t>(64, end - begin);
      if (CountBits(PackBits(values + begin, count)) != (sought ? 0 : count))
        return SetFlag(found + row);
    }
  };
  ForEachRun(context, rows, 1, seek, 1);
  ForEach(context, rows.rows, [=] RX_HD(int64_t row) {
    store.Write(rows.Length(row), row, found[row] == sought ? rows.Length(row) : 0);
  });
}

// Counts are int32, and the other results bools.
inline void ReduceBools(Context& context, Rows input, Logic logic, int32_t empty, void* out) {
  const Splits rows = input.splits;
  const auto* values = static_cast<const uint8_t*>(input.data);
  const StoreLogic store{out, logic, empty};
  if (logic == Logic::kCount || input.width != 1) CheckIndicesFit(context, rows);
  if (input.width != 1) return ReduceRows(context, rows, input.width, store, Truths{{}, values});
  if (!RX_GPU && logic != Logic::kCount && rows.items > 512 * rows.rows)
    return DecideLongRows(context, rows, values, store);
  // As bits with running counts, a row of any length takes two look-ups.
  const MaskBits mask = ReadMask(context, values, rows.items);
  constexpr int kRows = RX_GPU ? 1 : 256;
  const auto count = [=] RX_HD(int64_t block) {
    const int64_t begin = block * kRows, size = Min<int64_t>(kRows, rows.rows - begin);
    int64_t before[kRows + 1];
    for (int i = 0; i <= size; ++i) before[i] = mask.KeptBefore(rows[begin + i]);
    for (int i = 0; i < size; ++i)
      store.Write(rows.Length(begin + i), begin + i, before[i + 1] - before[i]);
  };
  ForEach(context, DivideUp(rows.rows, kRows), count, 32 * kRows);
}

RX_END_TARGET

RX_EXPORT(ReduceBools);

#endif  // KERNELS_CORE_RAGGED_LOGIC_H_
