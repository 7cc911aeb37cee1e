// Gathering within rows, and its gradient.
#ifndef KERNELS_CORE_ALGORITHMS_TAKE_H_
#define KERNELS_CORE_ALGORITHMS_TAKE_H_

#include "kernels/core/algorithms/copy_rows.h"
#include "kernels/core/algorithms/structure.h"

namespace ragged_ext::RX_TARGET {

RX_HD inline int64_t FromStart(int64_t index, int64_t length) {
  return index + (index >> 63 & length);
}

inline int64_t IndicesPerItem(const TakeJob& job) { return job.per_column ? job.input.width : 1; }

// Calls found(i, item) for each index i with the flat item that it names, and refuses the first
// one that is outside its row.
template <class Found>
void ResolveIndices(Context& context, const TakeJob& job, Found found) {
  const Splits rows = job.input.splits;
  const Indices indices = job.indices;
  const int64_t per_item = IndicesPerItem(job), count = job.index_splits.items * per_item;
  int64_t* from_end = context.Scratch<int64_t>(1);  // The first bad index, counted from the end.
  ForEach(context, 1, [=] RX_HD(int64_t) { *from_end = 0; });
  if (count == 0) return;
  const Splits index_rows =
      Compose(context, job.index_splits, Splits::Uniform(job.index_splits.items, per_item));
  ForEachItem(context, index_rows, [=] RX_HD(int64_t row, int64_t i) {
    const int64_t length = rows.Length(row), place = FromStart(indices[i], length);
    if (__builtin_expect(uint64_t(place) < uint64_t(length), true)) {
      found(i, rows[row] + place);
    } else {
      RaiseAtomically(from_end, count - i);
    }
  });
  const int64_t bad = count - Fetch(context, {from_end}, 0);
  if (bad == count) return;
  const int64_t row = FetchRowOf(context, index_rows, bad);
  Fail("index ", Fetch(context, indices, bad), " is outside row ", row, ", which has length ",
       FetchLength(context, rows, row));
}

inline void CheckIndices(Context& context, const TakeJob& job) {
  ResolveIndices(context, job, [] RX_HD(int64_t, int64_t) {});
}

struct StringBits {
  uint64_t words[3];
};

// A small item is moved in the pass that checks its index.
template <class Unit>
void TakeUnits(Context& context, const TakeJob& job, Unit* out) {
  const Unit* data = static_cast<const Unit*>(job.input.data);
  // Where each item is taken about once, as in a sort, this keeps a row or more ahead of the reads.
  const int64_t ahead = (Least<int64_t>(job.input.splits.longest, 1 << 15) + 256) * sizeof(Unit);
  ResolveIndices(context, job, [=] RX_HD(int64_t i, int64_t item) {
    Prefetch(data, i * sizeof(Unit) + ahead);
    out[i] = data[item];
  });
}

struct TakePlan {
  TakeJob job;
  int64_t per_item, piece_units;
  Slack slack;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const int64_t length = job.input.splits.Length(row), first = job.index_splits[row] * per_item;
    const auto* source =
        UnitAt(sink, job.input.data, job.input.splits[row] * per_item * piece_units);
    sink.Gather(
        job.index_splits.Length(row) * per_item, piece_units,
        [&](int64_t i) {
          const int64_t item = FromStart(job.indices[first + i], length);
          return source + (per_item == 1 ? item : item * per_item + i % per_item) * piece_units;
        },
        slack);
  }
};

inline void Take(Context& context, const TakeJob& job, int element_bytes, void* out) {
  if (job.input.width == 1) {
    if (element_bytes == 4) return TakeUnits(context, job, static_cast<uint32_t*>(out));
    if (element_bytes == 8) return TakeUnits(context, job, static_cast<uint64_t*>(out));
    if (element_bytes == sizeof(StringBits))
      return TakeUnits(context, job, static_cast<StringBits*>(out));
  }
  CheckIndices(context, job);
  if (job.index_splits.items == 0) return;
  const Element element(element_bytes);
  const int64_t item_units = job.input.width * element.units;
  const int64_t per_item = IndicesPerItem(job),
                piece_units = job.per_column ? element.units : item_units;
  const TakePlan plan{job, per_item, piece_units,
                      ItemSlack(piece_units * element.unit_bytes, job.input.data,
                                job.input.splits.items * per_item)};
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
