// Pools rows of a table as they are looked up.
#ifndef KERNELS_CORE_ALGORITHMS_EMBEDDING_BAG_H_
#define KERNELS_CORE_ALGORITHMS_EMBEDDING_BAG_H_

#include "kernels/core/algorithms/reduce_rows.h"
#include "kernels/core/algorithms/structure.h"

namespace ragged_ext::RX_TARGET {

template <class T>
struct Embeddings {
  using Type = Wide<T>;
  const T* table;
  Indices ids;
  const T* weights;

  template <class At>
  RX_HD Vec<Type, At::kWidth> operator()(const At& at) const {
    const auto value = Load<At::kWidth>(table + ids[at.item] * at.width + at.column, at.count);
    return weights ? value * Load<1>(weights + at.item) : value;
  }
};

template <class T>
struct Squares {
  using Type = Wide<T>;
  const T* values;

  template <class At>
  RX_HD Vec<Type, At::kWidth> operator()(const At& at) const {
    return at.Value(values) * at.Value(values);
  }
};

template <class T>
struct StoreBag {
  T* out;
  Combiner combiner;
  const Wide<T>* weight_totals;  // Null when every weight is 1.

  template <int N>
  RX_HD void Write(int64_t row, int64_t length, int64_t index, Vec<Wide<T>, N> total,
                   int64_t count) const {
    Wide<T> divisor = length > 0;
    if (combiner == Combiner::kMean || combiner == Combiner::kSqrtN) {
      divisor = weight_totals ? weight_totals[row] : length;
      if (combiner == Combiner::kSqrtN) divisor = std::sqrt(divisor);
    }
    Store<N>(out + index, divisor == 0 ? Vec<Wide<T>, N>{} : total / divisor, count);
  }
};

inline void CheckIds(Context& context, const BagJob& job) {
  const Indices ids = job.ids;
  const uint64_t limit = job.table_rows;
  const int64_t bad = FindFirst(context, job.splits.items,
                                [=] RX_HD(int64_t i) { return uint64_t(ids[i]) >= limit; });
  if (bad >= 0) {
    Fail("id ", Fetch(context, ids, bad), " in row ", FetchRowOf(context, job.splits, bad),
         " is outside params, which has ", limit, " rows");
  }
}

inline void EmbeddingBag(Context& context, const BagJob& job, DType dtype, void* out) {
  CheckIds(context, job);
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const T* weights = static_cast<const T*>(job.weights);
    const Embeddings<T> source{static_cast<const T*>(job.table), job.ids, weights};
    StoreBag<T> finish{static_cast<T*>(out), job.combiner, nullptr};
    const Rows bags{weights, job.splits, 1};
    if (weights && job.combiner == Combiner::kMean) {
      finish.weight_totals = RowTotals<Add, T>(context, bags, Values<T>{weights});
    } else if (weights && job.combiner == Combiner::kSqrtN) {
      finish.weight_totals = RowTotals<Add, T>(context, bags, Squares<T>{weights});
    }
    if (job.combiner == Combiner::kMax) {
      ReduceRowsAs<Extreme<true>, false>(context, job.splits, job.width, source, finish);
    } else {
      ReduceRowsAs<Add, false>(context, job.splits, job.width, source, finish);
    }
  });
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_EMBEDDING_BAG_H_
