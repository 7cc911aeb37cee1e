// Pooling rows of a table as they are looked up, and finding which of its rows a batch uses.
#ifndef KERNELS_CORE_RAGGED_EMBEDDING_BAG_H_
#define KERNELS_CORE_RAGGED_EMBEDDING_BAG_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/core/common/keys.h"
#include "kernels/core/common/passes.h"
#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

inline Dims BagDims(const Dims& params, const AxisShape& ids, const std::vector<Dims>& weights) {
  if (params.empty()) RefuseShape("params must not be a scalar");
  if (!ids.inner.empty()) RefuseShape("ids must be pooled along their last axis");
  if (weights.size() > 1) RefuseShape("there can be only one tensor of weights");
  if (!weights.empty()) MergeDims(ids.values, "ids", weights[0], "weights");
  return Chain(ids.outer, {params.begin() + 1, params.end()});
}

// The shape of an item of the table, given that of the pooled rows' gradient.
inline Dims BagGradientItem(const Dims& gradient, const AxisShape& ids,
                            const std::vector<Dims>& weights) {
  const Dims item(gradient.begin() + std::min(ids.outer.size(), gradient.size()), gradient.end());
  MergeDims(gradient, "the gradient", BagDims(Chain({kUnknown}, item), ids, weights), "the result");
  return item;
}

enum class Combiner { kSum, kMean, kSqrtN, kMax };

// Rows of indices into a table.
struct Bags {
  Indices ids;
  Splits splits;
  int64_t table_rows;
};

struct BagJob {
  Bags bags;
  const void* table;
  int64_t width;
  const void* weights;  // May be null.
  Combiner combiner;
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

template <class Combine, class T>
struct Embeddings : Pass<Combine, Wide<T>> {
  static constexpr bool kVectorsAlong = false;
  const T* table;
  Indices ids;
  const T* weights;

  template <class At>
  RX_HD Vec<Wide<T>, At::kWidth> operator()(const At& at) const {
    const auto value = Load<At::kWidth>(table + ids[at.item] * at.width + at.column, at.count);
    return weights ? value * Load<1>(weights + at.item) : value;
  }
};

template <class T>
struct Weights : Pass<Add, Wide<T>> {
  const T* weights;
  bool squared;

  template <class At>
  RX_HD Vec<Wide<T>, At::kWidth> operator()(const At& at) const {
    const auto weight = at.Value(weights);
    return squared ? weight * weight : weight;
  }
};

// What each row's sum is divided by. A divisor of 0 stands for a result of zeros.
template <class W>
struct Divisors {
  Combiner combiner;
  const W* weight_totals;  // Null when every weight is 1.

  RX_HD W operator()(int64_t row, int64_t length) const {
    if (combiner == Combiner::kSum || combiner == Combiner::kMax) return length > 0;
    const W total = weight_totals ? weight_totals[row] : length;
    return combiner == Combiner::kSqrtN ? std::sqrt(total) : total;
  }
};

template <class T>
Divisors<Wide<T>> FindDivisors(Context& context, const Splits& rows, const T* weights,
                               Combiner combiner) {
  if (!weights || combiner == Combiner::kSum || combiner == Combiner::kMax)
    return {combiner, nullptr};
  Wide<T>* totals = context.Scratch<Wide<T>>(rows.rows);
  ReduceRows(context, rows, 1, StoreTotal<Wide<T>>{totals, 0},
             Weights<T>{{}, weights, combiner == Combiner::kSqrtN});
  return {combiner, totals};
}

template <class T>
struct StoreBag {
  T* out;
  Divisors<Wide<T>> divisors;

  template <int N>
  RX_HD void Write(int64_t row, int64_t length, int64_t index, Vec<Wide<T>, N> total,
                   int64_t count) const {
    const Wide<T> divisor = divisors(row, length);
    Store<N>(out + index, divisor == 0 ? Vec<Wide<T>, N>{} : total / divisor, count);
  }
};

inline void CheckIds(Context& context, Bags bags) {
  const auto is_outside = [=] RX_HD(int64_t i) {
    return uint64_t(bags.ids[i]) >= uint64_t(bags.table_rows);
  };
  RefuseAny(context, bags.splits.items, is_outside, [&context, bags](int64_t bad) {
    Fail("id ", Fetch(context, bags.ids, bad), " in row ", FetchRowOf(context, bags.splits, bad),
         " is outside params, which has ", bags.table_rows, " rows");
  });
}

inline void EmbeddingBag(Context& context, const BagJob& job, DType dtype,
                         const Allocate& allocate) {
  CheckIds(context, job.bags);
  void* out = allocate();
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const Splits& rows = job.bags.splits;
    const T *table = static_cast<const T*>(job.table),
            *weights = static_cast<const T*>(job.weights);
    const StoreBag<T> store{static_cast<T*>(out),
                            FindDivisors(context, rows, weights, job.combiner)};
    if (job.combiner == Combiner::kMax) {
      ReduceRows(context, rows, job.width, store,
                 Embeddings<Extreme<true>, T>{{}, table, job.bags.ids, weights});
    } else {
      ReduceRows(context, rows, job.width, store,
                 Embeddings<Add, T>{{}, table, job.bags.ids, weights});
    }
  });
}

template <class T>
struct ShareOfItem {
  const T *weights, *inverse_divisors;

  RX_HD T operator()(int64_t row, int64_t item) const {
    return weights ? weights[item] * inverse_divisors[row] : inverse_divisors[row];
  }
};

template <class T>
void BagGradientOf(Context& context, const BagJob& job, void* out) {
  const Splits rows = job.bags.splits;
  const T* weights = static_cast<const T*>(job.weights);
  const Divisors<T> divisors = FindDivisors(context, rows, weights, job.combiner);
  T* inverses = context.Scratch<T>(rows.rows);
  ForEach(context, rows.rows, [=] RX_HD(int64_t row) {
    const T divisor = divisors(row, rows.Length(row));
    inverses[row] = divisor == 0 ? 0 : 1 / divisor;
  });
  ScatterItems(context, rows, job.width, static_cast<const T*>(job.table),
               ShareOfItem<T>{weights, inverses}, job.bags.ids, static_cast<T*>(out),
               job.bags.table_rows);
}

// The gradient for the whole table, given that of the pooled rows in the place of `job.table`.
inline void EmbeddingBagGradient(Context& context, const BagJob& job, DType dtype,
                                 const Allocate& allocate) {
  CheckIds(context, job.bags);
  (dtype == DType::kFloat ? BagGradientOf<float> : BagGradientOf<double>)(context, job, allocate());
}

// For a table that is not much longer than the ids: each of its rows gets a flag.
inline void NumberIdsByTable(Context& context, Bags bags, int64_t* numbers, Result& result) {
  uint8_t* used = context.Scratch<uint8_t>(bags.table_rows);
  int64_t* before = context.Scratch<int64_t>(bags.table_rows + 1);
  const Indices ids = bags.ids;
  ForEach(context, bags.table_rows, [=] RX_HD(int64_t id) { used[id] = 0; }, 1);
  // No work is declared, so that a CPU keeps to one thread: several would fight over the flags.
  ForEach(context, bags.splits.items, [=] RX_HD(int64_t i) { SetFlag(used + ids[i]); }, 0);
  PrefixSum(context, bags.table_rows, [=] RX_HD(int64_t id) { return used[id]; }, before);
  ForEach(context, bags.splits.items, [=] RX_HD(int64_t i) { numbers[i] = before[ids[i]]; }, 16);
  auto* out = static_cast<int64_t*>(result.NewValues(Fetch(context, {before}, bags.table_rows)));
  ForEach(context, bags.table_rows, [=] RX_HD(int64_t id) {
    if (used[id]) out[before[id]] = id;
  });
}

inline void NumberIdsByHash(Context& context, Bags bags, int64_t* numbers, Result& result) {
  const int64_t count = bags.splits.items;
  const Indices ids = bags.ids;
  const auto* wide = reinterpret_cast<const uint64_t*>(Widened(context, ids, count));
  int32_t* steps = context.Scratch<int32_t>(count);
  int64_t* before = context.Scratch<int64_t>(count + 1);
  FindDuplicates(context, Splits::Uniform(1, count), 1, NumberKeys<uint64_t>{wide, 0, 0}, steps);
  PrefixSum(context, count, [=] RX_HD(int64_t i) { return steps[i] >= 0; }, before);
  auto* out = static_cast<int64_t*>(result.NewValues(Fetch(context, {before}, count)));
  ForEach(context, count, [=] RX_HD(int64_t i) {
    numbers[i] = before[i + Min(steps[i], 0)];
    if (steps[i] >= 0) out[numbers[i]] = ids[i];
  });
}

// The result's values are the distinct ids, and `numbers` gets each id's index among them.
inline void DistinctIds(Context& context, Bags bags, int64_t* numbers, Result& result) {
  CheckIds(context, bags);
  const bool is_short = bags.table_rows / 2 <= bags.splits.items || bags.splits.items > INT32_MAX;
  (is_short ? NumberIdsByTable : NumberIdsByHash)(context, bags, numbers, result);
}

RX_END_TARGET

RX_EXPORT(EmbeddingBag);
RX_EXPORT(EmbeddingBagGradient);
RX_EXPORT(DistinctIds);

#endif  // KERNELS_CORE_RAGGED_EMBEDDING_BAG_H_
