// Repeating each item in its place, and the gradient of that.
#ifndef KERNELS_CORE_RAGGED_REPEAT_H_
#define KERNELS_CORE_RAGGED_REPEAT_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/reduce.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/ragged/spread.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

// As in tf.repeat, a vector of one entry serves for all items.
inline void CheckRepeats(const Dims& repeats, int64_t items, bool per_position) {
  if (per_position) return CheckIsVector(repeats, "repeats");
  if (repeats != Dims{1}) CheckOneOrEach(repeats, "repeats", items, "item");
}

// One count for all items, one for each item, or one for each position of every row.
struct Repeats {
  const int64_t* data;
  int64_t size;
  bool per_position;
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

inline void ExplainBadRepeats(Context& context, Splits rows, Repeats repeats, int64_t limit) {
  const auto is_bad = [=] RX_HD(int64_t i) { return uint64_t(repeats.data[i]) > uint64_t(limit); };
  const int64_t bad = FindFirst(context, repeats.size, is_bad);
  const int64_t times = Fetch(context, {repeats.data}, bad);
  if (times >= 0) Fail("the size ", rows.items, " * ", times, " overflows int64");
  const bool has_row = repeats.size > 1 && !repeats.per_position;
  Fail("repeats must not be negative, but one is ", times,
       has_row ? Join(" in row ", FetchRowOf(context, rows, bad)) : "");
}

// The splits of the copies among the items that they repeat.
inline Splits CountCopies(Context& context, Splits rows, Repeats repeats) {
  if (repeats.per_position && repeats.size != 1) {
    const Splits expected{nullptr, rows.rows, MultiplySizes(rows.rows, repeats.size), repeats.size};
    core::CheckSameRows(context, rows, expected, [](int64_t row, int64_t length, int64_t size) {
      Fail("repeats has ", size, " entries, but row ", row, " of input has length ", length);
    });
  }
  const int64_t limit = (INT64_MAX - 1) / Max<int64_t>(rows.items, 1);
  const auto size = [=] RX_HD(int64_t i) {
    return uint64_t(repeats.data[i]) > uint64_t(limit) ? INT64_MAX : repeats.data[i];
  };
  const int64_t most =
      CheckedMax(context, repeats.size, size, limit, [&context, rows, repeats, limit](int64_t) {
        ExplainBadRepeats(context, rows, repeats, limit);
      });
  if (repeats.size == 1) return Splits::Uniform(rows.items, Fetch(context, {repeats.data}, 0));
  int64_t* data = context.Scratch<int64_t>(rows.items + 1);
  if (repeats.size == rows.items) {
    PrefixSum(context, rows.items, [=] RX_HD(int64_t i) { return repeats.data[i]; }, data);
  } else {
    PrefixSum(
        context, rows.items, [=] RX_HD(int64_t i) { return repeats.data[i % repeats.size]; }, data);
  }
  const int64_t total = Fetch(context, {data}, rows.items);
  return {data, rows.items, total, Min(most, total)};
}

// Calls visit(times) with a constant for a few copies of each item, so that its loop can use
// vectors. Returns whether it did.
template <class Visit>
bool VisitFewCopies(const Splits& copies, const Visit& visit) {
  if (copies.data || copies.longest < 2 || copies.longest > 4) return false;
  if (copies.longest == 2) visit(std::integral_constant<int, 2>());
  if (copies.longest == 3) visit(std::integral_constant<int, 3>());
  if (copies.longest == 4) visit(std::integral_constant<int, 4>());
  return true;
}

template <int kTimes, class Unit>
void RepeatUnits(Context& context, const void* data, int64_t count, void* out) {
  const auto repeat = [=] RX_HD(int64_t i) {
    const Unit unit = static_cast<const Unit*>(data)[i];
    for (int copy = 0; copy < kTimes; ++copy) static_cast<Unit*>(out)[i * kTimes + copy] = unit;
  };
  ForEach(context, count, repeat, kTimes * sizeof(Unit));
}

template <int kTimes>
void AddCopies(Context& context, const float* copies, int64_t count, float* out) {
  const auto add = [=] RX_HD(int64_t i) {
    float total = 0;
    for (int copy = 0; copy < kTimes; ++copy) total += copies[i * kTimes + copy];
    out[i] = total;
  };
  ForEach(context, count, add, kTimes * sizeof(float));
}

inline void Repeat(Context& context, Rows input, Repeats repeats, int element_bytes,
                   Result& result) {
  const Splits rows = input.splits, copies = CountCopies(context, rows, repeats);
  int64_t* splits = result.NewSplits(1, rows.rows);
  ForEach(context, rows.rows + 1, [=] RX_HD(int64_t row) { splits[row] = copies[rows[row]]; });
  void* out = result.NewValues(copies.items);
  const auto repeat = [&](auto times) {
    constexpr int kTimes = decltype(times)::value;
    (element_bytes == 1   ? RepeatUnits<kTimes, uint8_t>
     : element_bytes == 2 ? RepeatUnits<kTimes, uint16_t>
     : element_bytes == 4 ? RepeatUnits<kTimes, uint32_t>
                          : RepeatUnits<kTimes, uint64_t>)(context, input.data, rows.items, out);
  };
  if (input.width == 1 && element_bytes <= 8 && VisitFewCopies(copies, repeat)) return;
  core::Spread(context, Rows{input.data, copies, input.width}, element_bytes, out);
}

inline void RepeatGradient(Context& context, Rows input, Repeats repeats, DType dtype,
                           Items gradient, void* out) {
  const Splits copies = CountCopies(context, input.splits, repeats);
  CheckGradientItems(gradient.count, copies.items);
  const auto add = [&](auto times) {
    AddCopies<decltype(times)::value>(context, static_cast<const float*>(gradient.data),
                                      copies.rows, static_cast<float*>(out));
  };
  if (input.width == 1 && dtype == DType::kFloat && VisitFewCopies(copies, add)) return;
  core::Reduce(context, Rows{gradient.data, copies, input.width}, dtype, Reduction::kSum, nullptr,
               out);
}

RX_END_TARGET

RX_EXPORT(Repeat);
RX_EXPORT(RepeatGradient);

#endif  // KERNELS_CORE_RAGGED_REPEAT_H_
