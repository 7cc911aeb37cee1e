// Gathering within rows, and its gradient.
#ifndef KERNELS_CORE_ALGORITHMS_TAKE_H_
#define KERNELS_CORE_ALGORITHMS_TAKE_H_

#include "kernels/core/algorithms/copy_rows.h"
#include "kernels/core/algorithms/structure.h"

namespace ragged_ext::RX_TARGET {

RX_HD inline int64_t FromStart(int64_t index, int64_t length) {
  return index + (index < 0 ? length : 0);
}

inline int64_t IndicesPerItem(const TakeJob& job) { return job.per_column ? job.input.width : 1; }

inline void CheckIndices(Context& context, const TakeJob& job) {
  const Splits rows = job.input.splits;
  const Indices indices = job.indices;
  const int64_t per_item = IndicesPerItem(job), count = job.index_splits.items * per_item;
  int64_t* from_end = context.Scratch<int64_t>(1);  // The first bad index, counted from the end.
  ForEach(context, 1, [=] RX_HD(int64_t) { *from_end = 0; });
  ForEachRun(context, job.index_splits, per_item,
             [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
               const uint64_t length = rows.Length(row);
               for (int64_t i = begin; i < end; ++i) {
                 if (indices[i] + length >= 2 * length) return RaiseAtomically(from_end, count - i);
               }
             });
  const int64_t bad = count - Fetch(context, {from_end}, 0);
  if (bad == count) return;
  const int64_t row = FetchRowOf(context, job.index_splits, bad / per_item);
  Fail("index ", Fetch(context, indices, bad), " is outside row ", row, ", which has length ",
       FetchLength(context, rows, row));
}

struct TakePlan {
  TakeJob job;
  int64_t per_item, piece_units;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const int64_t length = job.input.splits.Length(row), first = job.index_splits[row] * per_item;
    const auto* source =
        UnitAt(sink, job.input.data, job.input.splits[row] * per_item * piece_units);
    sink.Gather(job.index_splits.Length(row) * per_item, piece_units, [&](int64_t i) {
      const int64_t item = FromStart(job.indices[first + i], length);
      return source + (per_item == 1 ? item : item * per_item + i % per_item) * piece_units;
    });
  }
};

inline void Take(Context& context, const TakeJob& job, int element_bytes, void* out) {
  CheckIndices(context, job);
  const Element element(element_bytes);
  const int64_t item_units = job.input.width * element.units;
  const TakePlan plan{job, IndicesPerItem(job), job.per_column ? element.units : item_units};
  CopyRows(context, job.index_splits, item_units, element, plan, out);
}

template <class T>
void TakeGradientOf(Context& context, TakeJob job, const T* gradient, T* out) {
  const Splits rows = job.input.splits;
  const int64_t width = job.input.width;
  ForEach(context, rows.items * width, [=] RX_HD(int64_t i) { out[i] = 0; });
  const auto add = [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    const int64_t length = rows.Length(row);
    T* target = out + rows[row] * width;
    int64_t item = width == 1 ? begin : begin / width, column = begin - item * width;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t index = FromStart(job.indices[job.per_column ? i : item], length);
      AddAtomically(target + index * width + column, gradient[i]);
      if (++column == width) column = 0, ++item;
    }
  };
  if (job.index_splits.items > 0) ForEachRunAdding(context, job.index_splits, width, add);
}

inline void TakeGradient(Context& context, const TakeJob& job, DType dtype, const void* gradient,
                         void* out) {
  CheckIndices(context, job);
  if (dtype == DType::kFloat) {
    TakeGradientOf(context, job, static_cast<const float*>(gradient), static_cast<float*>(out));
  } else {
    TakeGradientOf(context, job, static_cast<const double*>(gradient), static_cast<double*>(out));
  }
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_TAKE_H_
