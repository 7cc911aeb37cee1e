// Gathering within rows or of whole rows, and the gradient of that.
#ifndef KERNELS_CORE_RAGGED_TAKE_H_
#define KERNELS_CORE_RAGGED_TAKE_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/copy_rows.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

inline Dims TakeDims(const AxisShape& input, const AxisShape& indices) {
  const Dims outer = MergeDims(input.outer, "the rows of input", indices.outer, "those of indices");
  const Dims inner = indices.inner.empty() ? input.inner
                                           : MergeDims(input.inner, "the items of input",
                                                       indices.inner, "those of indices");
  return Chain(Chain(indices.ragged ? Dims() : outer, {indices.values[indices.axis]}), inner);
}

// The default is a scalar, which stands for every element, or a whole item.
inline void CheckDefault(const Dims& given, const Dims& item) {
  if (!given.empty()) MergeDims(given, "default", item, "an item of input");
}

struct TakeJob {
  // What an index outside its row means. The core's own indices are never outside.
  enum Outside { kRefused, kDefault, kImpossible };

  Rows input;
  Indices indices;
  Splits index_splits;
  bool per_column;  // Whether each column of an item has its own index.
  Outside outside = kRefused;
  const void* default_item = nullptr;
  bool from_end = true;  // Whether a negative index counts from the end of its row.

  RX_HD int64_t Index(int64_t i, int64_t length) const {
    const int64_t index = indices[i];
    return index + (index >> 63 & (from_end ? length : 0));
  }
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

inline int64_t IndicesPerItem(const TakeJob& job) { return job.per_column ? job.input.width : 1; }

// Checks a block of indices in vectors. Only a block with one that is outside goes to `resolve`.
template <class Found, class Resolve>
void ResolveInBlocks([[maybe_unused]] Context& context, [[maybe_unused]] TakeJob job,
                     [[maybe_unused]] Splits index_rows, [[maybe_unused]] Found found,
                     [[maybe_unused]] Resolve resolve) {
#if !RX_GPU
  const auto bounds = [rows = job.input.splits](int64_t row, int k) { return rows[row + k]; };
  const auto resolve_block = [=](const ItemBlock<int32_t, 2>& block) {
    const int32_t *starts = block.of_row[0], *ends = block.of_row[1];
    const int64_t first = block.first, count = block.count;
    uint32_t items[kBlockItems];
    const auto locate = [&](const auto* indices) {
      std::make_unsigned_t<std::decay_t<decltype(*indices)>> outside = 0;
      const int32_t wraps = -int32_t{job.from_end};
      for (int64_t i = 0; i < count; ++i) {
        const auto index = indices[first + i];
        const int32_t narrow = index, length = ends[i] - starts[i];
        const uint32_t place = narrow + (narrow >> 31 & wraps & length);
        outside |= (index ^ narrow) | (place >= uint32_t(length));
        items[i] = starts[i] + place;
      }
      return outside == 0;
    };
    if (job.indices.wide ? locate(static_cast<const int64_t*>(job.indices.data))
                         : locate(static_cast<const int32_t*>(job.indices.data))) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) found(first + i, items[i]);
    } else {
      for (int64_t i = 0; i < count; ++i) resolve(first + i, starts[i], ends[i] - starts[i]);
    }
  };
  ForEachItemBlock<int32_t, 2>(context, index_rows, bounds, resolve_block);
#endif
}

// Calls found(i, item) for each index i with the flat item that it names, or else missing(i).
template <class Found, class Missing>
void ResolveIndices(Context& context, TakeJob job, Found found, Missing missing) {
  const Splits rows = job.input.splits;
  const Indices indices = job.indices;
  const int64_t per_item = IndicesPerItem(job);
  if (job.index_splits.items * per_item == 0) return;
  const Splits index_rows =
      Compose(context, job.index_splits, Splits::Uniform(job.index_splits.items, per_item));
  const bool refused = job.outside == TakeJob::kRefused;
  const FaultLog log = refused ? BeginCheck(context) : FaultLog{};
  const auto resolve = [=] RX_HD(int64_t i, int64_t start, int64_t length) {
    const int64_t index = job.Index(i, length);
    if (__builtin_expect(uint64_t(index) < uint64_t(length), true)) {
      found(i, start + index);
    } else if (refused) {
      log.Report(i);
    } else {
      missing(i);
    }
  };
  if (RX_GPU || rows.items > INT32_MAX) {
    ForEachRun(context, index_rows, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) resolve(i, rows[row], rows.Length(row));
    });
  } else {
    ResolveInBlocks(context, job, index_rows, found, resolve);
  }
  if (!refused) return;
  EndCheck(context, log, [&context, rows, indices, index_rows](int64_t bad) {
    const int64_t row = FetchRowOf(context, index_rows, bad);
    Fail("index ", Fetch(context, indices, bad), " is outside row ", row, ", which has length ",
         FetchLength(context, rows, row));
  });
}

inline void CheckIndices(Context& context, const TakeJob& job) {
  if (job.outside != TakeJob::kRefused) return;
  ResolveIndices(context, job, [] RX_HD(int64_t, int64_t) {}, [] RX_HD(int64_t) {});
}

struct StringBits {
  uint64_t words[3];
};

// A small item is moved in the pass that checks its index.
template <class Unit>
void TakeUnits(Context& context, const TakeJob& job, void* result) {
  const Unit* data = static_cast<const Unit*>(job.input.data);
  const Unit* default_item = static_cast<const Unit*>(job.default_item);
  Unit* out = static_cast<Unit*>(result);
  const auto take = [=] RX_HD(int64_t i, int64_t item) { out[i] = data[item]; };
  ResolveIndices(context, job, take, [=] RX_HD(int64_t i) { out[i] = *default_item; });
}

struct TakePlan {
  TakeJob job;
  int64_t per_item, piece_units;
  Overcopy overcopy;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const int64_t length = job.input.splits.Length(row), first = job.index_splits[row] * per_item;
    const auto* source =
        UnitAt(sink, job.input.data, job.input.splits[row] * per_item * piece_units);
    const auto source_of = [&](int64_t i) {
      const int64_t item = job.Index(first + i, length);
      const int64_t column = per_item == 1 ? 0 : i % per_item;
      if (uint64_t(item) >= uint64_t(length))
        return UnitAt(sink, job.default_item, column * piece_units);
      return source + (item * per_item + column) * piece_units;
    };
    sink.Gather(job.index_splits.Length(row) * per_item, piece_units, source_of, overcopy);
  }
};

inline void Take(Context& context, const TakeJob& job, int element_bytes,
                 const Allocate& allocate) {
  if (job.input.width == 1) {
    if (element_bytes == 4) return TakeUnits<uint32_t>(context, job, allocate());
    if (element_bytes == 8) return TakeUnits<uint64_t>(context, job, allocate());
    if (element_bytes == sizeof(StringBits)) return TakeUnits<StringBits>(context, job, allocate());
  }
  CheckIndices(context, job);
  void* out = allocate();
  if (job.index_splits.items == 0) return;
  const Element element(element_bytes);
  const int64_t item_units = job.input.width * element.units;
  const int64_t per_item = IndicesPerItem(job);
  const int64_t piece_units = job.per_column ? element.units : item_units;
  // An overcopy would read past the end of the default.
  const Overcopy overcopy = job.default_item
                                ? Overcopy{}
                                : ItemOvercopy(piece_units * element.unit_bytes, job.input.data,
                                               job.input.splits.items * per_item);
  CopyRows(context, job.index_splits, item_units, element,
           TakePlan{job, per_item, piece_units, overcopy}, out);
}

// The element of the input that an element of the result was taken from, or -1 for a default.
struct TakenFrom {
  TakeJob job;

  RX_HD int64_t operator()(int64_t row, int64_t item, int64_t column) const {
    const int64_t width = job.input.width, length = job.input.splits.Length(row);
    const int64_t index = job.Index(job.per_column ? item * width + column : item, length);
    return uint64_t(index) < uint64_t(length) ? (job.input.splits[row] + index) * width + column
                                              : -1;
  }
};

// With `distinct`, the caller knows that no item was taken twice.
inline void TakeGradient(Context& context, const TakeJob& job, bool distinct, DType dtype,
                         const void* gradient, void* out) {
  CheckIndices(context, job);
  const auto scatter = [&](auto zero) {
    using T = decltype(zero);
    ScatterAdd(context, job.index_splits, job.input.width, static_cast<const T*>(gradient),
               TakenFrom{job}, distinct, static_cast<T*>(out),
               job.input.splits.items * job.input.width);
  };
  dtype == DType::kFloat ? scatter(0.0f) : scatter(0.0);
}

struct StartsOfTaken {
  const int64_t* starts;
  int64_t last;
  const void* data;
  int64_t item_bytes;

  RX_HD int64_t operator()(int64_t i) const {
    const int64_t later = starts[Min(i + 16, last)] * item_bytes;
    Prefetch(data, later), Prefetch(data, later + 64);
    return starts[i];
  }
};

// The result's rows are the input's rows at `count` indices.
inline void TakeRows(Context& context, Rows input, Indices indices, int64_t count,
                     int element_bytes, Result& result) {
  const Splits rows = input.splits;
  const auto is_outside = [=] RX_HD(int64_t i) {
    return uint64_t(indices[i]) >= uint64_t(rows.rows);
  };
  RefuseAny(context, count, is_outside, [&context, rows, indices](int64_t i) {
    Fail("index ", Fetch(context, indices, i), " is not one of ", rows.rows, " rows");
  });
  MultiplySizes(count, rows.longest);
  int64_t* splits = result.NewSplits(1, count);
  int64_t* starts = context.Scratch<int64_t>(count);
  const auto measure = [=] RX_HD(int64_t i) {
    const int64_t start = rows[indices[i]], end = rows[indices[i] + 1];
    starts[i] = start, splits[i + 1] = end - start;
  };
  ForEach(context, count, measure, 32);
  PrefixSum(context, count, [=] RX_HD(int64_t i) { return splits[i + 1]; }, splits);
  const Splits taken{splits, count, Fetch(context, {splits}, count), rows.longest};
  CopyIntervals(context, input, taken, element_bytes,
                StartsOfTaken{starts, count - 1, input.data, input.width * element_bytes},
                result.NewValues(taken.items));
}

RX_END_TARGET

RX_EXPORT(Take);
RX_EXPORT(TakeGradient);
RX_EXPORT(TakeRows);

#endif  // KERNELS_CORE_RAGGED_TAKE_H_
