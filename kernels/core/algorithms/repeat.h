// Repeating each item in its place, and the gradient of that.
#ifndef KERNELS_CORE_ALGORITHMS_REPEAT_H_
#define KERNELS_CORE_ALGORITHMS_REPEAT_H_

#include "kernels/core/algorithms/select.h"
#include "kernels/core/algorithms/statistics.h"

namespace ragged_ext::RX_TARGET {

// The splits of the copies among the items that they repeat.
inline Splits CountCopies(Context& context, Splits rows, OneOrEach repeats) {
  const int64_t count = repeats.each ? rows.items : 1;
  const int64_t* counts = repeats.data;
  const auto size = [=] RX_HD(int64_t i) { return counts[i] < 0 ? INT64_MAX : counts[i]; };
  const int64_t most = Most<int64_t>(Largest(context, count, size), 0);
  if (most == INT64_MAX) {
    const int64_t bad = FindFirst(context, count, [=] RX_HD(int64_t i) { return counts[i] < 0; });
    if (bad >= 0) {
      Fail("repeats must not be negative, but one is ", Fetch(context, {counts}, bad),
           repeats.each ? Join(" in row ", FetchRowOf(context, rows, bad)) : "");
    }
  }
  const int64_t bound = MultiplySizes(rows.items, most);
  if (!repeats.each) return {nullptr, rows.items, bound, most};
  int64_t* data = context.Scratch<int64_t>(count + 1);
  Accumulate(context, count, [=] RX_HD(int64_t i) { return counts[i]; }, data);
  return {data, count, Fetch(context, {data}, count), most};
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

inline void Repeat(Context& context, Rows input, OneOrEach repeats, int element_bytes,
                   Result& result) {
  const Splits rows = input.splits, copies = CountCopies(context, rows, repeats);
  int64_t* splits = result.NewSplits(1, rows.rows);
  ForEach(context, rows.rows + 1, [=] RX_HD(int64_t row) { splits[row] = copies[rows[row]]; });
  void* out = result.NewValues(copies.items);
  const auto repeat = [&](auto times) {
    constexpr int kTimes = decltype(times)::value;
    (element_bytes == 4 ? RepeatUnits<kTimes, uint32_t>
                        : RepeatUnits<kTimes, uint64_t>)(context, input.data, rows.items, out);
  };
  const bool in_registers = input.width == 1 && (element_bytes == 4 || element_bytes == 8);
  if (in_registers && VisitFewCopies(copies, repeat)) return;
  Spread(context, {input.data, copies, input.width}, element_bytes, out);
}

inline void RepeatGradient(Context& context, Rows input, OneOrEach repeats, DType dtype,
                           Items gradient, void* out) {
  const Splits copies = CountCopies(context, input.splits, repeats);
  CheckGradientItems(gradient.count, copies.items);
  const auto add = [&](auto times) {
    AddCopies<decltype(times)::value>(context, static_cast<const float*>(gradient.data),
                                      copies.rows, static_cast<float*>(out));
  };
  if (input.width == 1 && dtype == DType::kFloat && VisitFewCopies(copies, add)) return;
  Reduce(context, {gradient.data, copies, input.width}, dtype, Reduction::kSum, nullptr, out);
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_REPEAT_H_
