// The GPU's scatter. Atomic additions come in any order, so for a result that must be the same
// from run to run, the terms are sorted by their targets and reduced.
#ifndef KERNELS_CORE_CUDA_SCATTER_H_
#define KERNELS_CORE_CUDA_SCATTER_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/cuda/loops.h"
#include "kernels/core/cuda/radix.h"
#include "kernels/core/cuda/reduce.h"

RX_BEGIN_TARGET

// The target of each term, by its flat index.
template <class TargetOf>
struct FlatTargets {
  RowFinder row_of;
  TargetOf target_of;
  int64_t nowhere;  // What a term without a target gets.

  __device__ int64_t operator()(int64_t i) const {
    const int64_t item = row_of.width == 1 ? i : i / row_of.width;
    const int64_t target = target_of(row_of(i), item, i - item * row_of.width);
    return target < 0 ? nowhere : target;
  }
};

template <class T>
struct TermsInOrder : Pass<Add, T> {
  const T* terms;
  const int64_t* order;

  template <class At>
  __device__ T operator()(const At& at) const {
    return terms[order[at.item]];
  }
};

template <class T, class TargetOf>
void ScatterAdd(Context& context, const Splits& rows, int64_t width, const T* terms,
                TargetOf target_of, bool distinct, T* out, int64_t count) {
  const int64_t size = rows.items * width;
  if (distinct || size == 0) FillBytes(context, out, 0, count * sizeof(T));
  if (size == 0 || count == 0) return;
  const ScratchScope scope(context);
  const FlatTargets<TargetOf> targets{IndexRows(context, rows, width), target_of, count};
  if (distinct) {
    Launch(context, size, [=] __device__(int64_t i) {
      if (const int64_t target = targets(i); target < count) out[target] = terms[i];
    });
  } else if (context.Deterministic()) {
    int64_t *order = context.Scratch<int64_t>(size), *splits = context.Scratch<int64_t>(count + 2);
    GroupByKey(context, targets, size, count + 1, order, splits);
    ReduceRows(context, Splits{splits, count, size, Min(size, rows.longest)}, 1,
               StoreTotal<T>{out, 0}, TermsInOrder<T>{{}, terms, order});
  } else {
    double* sums = context.Scratch<double>(count);
    FillBytes(context, sums, 0, count * sizeof(double));
    Launch(context, size, [=] __device__(int64_t i) {
      if (const int64_t target = targets(i); target < count)
        atomicAdd(sums + target, double{terms[i]});
    });
    Launch(context, count, [=] __device__(int64_t i) { out[i] = static_cast<T>(sums[i]); });
  }
}

template <class T, class Factor>
struct ItemsInOrder : Pass<Add, T> {
  const T* row_items;
  Factor factor;
  const int64_t *order, *row_of;

  template <class At>
  __device__ T operator()(const At& at) const {
    const int64_t item = order[at.item], row = row_of[item];
    return factor(row, item) * row_items[row * at.width + at.column];
  }
};

// Sorting costs an item little beside its width, so this needs no atomics.
template <class T, class Factor>
void ScatterItems(Context& context, const Splits& rows, int64_t width, const T* row_items,
                  Factor factor, Indices targets, T* out, int64_t count) {
  const ScratchScope scope(context);
  int64_t *order = context.Scratch<int64_t>(rows.items),
          *row_of = context.Scratch<int64_t>(rows.items);
  int64_t* splits = context.Scratch<int64_t>(AddSizes(count, 1));
  GroupByKey(
      context, [=] __device__(int64_t item) { return targets[item]; }, rows.items, count, order,
      splits);
  ForEachItem(context, rows, [=] __device__(int64_t row, int64_t item) { row_of[item] = row; });
  ReduceRows(context, Splits{splits, count, rows.items, rows.items}, width, StoreTotal<T>{out, 0},
             ItemsInOrder<T, Factor>{{}, row_items, factor, order, row_of});
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_SCATTER_H_
