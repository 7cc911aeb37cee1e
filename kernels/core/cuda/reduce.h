// The GPU's segmented reduction. One team makes all the passes over a row that fits it, so only
// the first pass reads device memory and the others find the row in the cache. A row of several
// chunks takes two kernels a pass: one for the chunks, and one that combines their totals.
#ifndef KERNELS_CORE_CUDA_REDUCE_H_
#define KERNELS_CORE_CUDA_REDUCE_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/common/passes.h"
#include "kernels/core/cuda/schedule.h"

RX_BEGIN_TARGET

// Sums of chunks' totals are kept in double precision, since a row may have very many.
template <class T>
using ChunkTotal = std::conditional_t<std::is_floating_point_v<T>, double, T>;

__device__ inline Cursor<1, false> CursorAt(const Span& span, int64_t width, int64_t item) {
  return {span.row, span.row_start, item, width, span.column, 1};
}

template <class Team, class AnyPass, class... Totals>
__device__ typename AnyPass::Type CombineSpan(const Team& team, const Span& span, int64_t width,
                                              const AnyPass& pass, Totals... totals) {
  const auto term = [&](int64_t item) { return pass(CursorAt(span, width, item), totals...); };
  return CombineTerms<typename AnyPass::Type>(team, span.begin, span.idle ? span.begin : span.end,
                                              typename AnyPass::Combine(), term);
}

// An ending gets a span with the totals of its row. This one stores the last of them.
template <class Store>
struct StoreEnding {
  Store store;

  template <class Team, class Total>
  __device__ void operator()(const Team& team, const Span& span, int64_t width, Total total) const {
    if (span.idle || team.rank > 0 || span.begin > span.row_start) return;
    store.template Write<1>(span.row, span.row_length, span.row * width + span.column, total, 1);
  }

  template <class Team, class First, class Total>
  __device__ void operator()(const Team& team, const Span& span, int64_t width, First,
                             Total total) const {
    (*this)(team, span, width, total);
  }
};

template <class T, class Map>
struct MapEnding {
  T* out;
  Map map;

  template <class Team, class... Totals>
  __device__ void operator()(const Team& team, const Span& span, int64_t width,
                             Totals... totals) const {
    if (span.idle) return;
    for (int64_t item = span.begin + team.rank; item < span.end; item += team.depth) {
      const Cursor<1, false> at = CursorAt(span, width, item);
      Store<1>(out + at.Index(), map(at, totals...));
    }
  }
};

struct NoPass {};

// All the passes over a row, and the ending.
template <class Ending, class First, class Second>
struct WholeRow {
  int64_t width;
  Ending ending;
  First first;
  Second second;

  template <class Team>
  __device__ void operator()(const Team& team, const Span& span) const {
    const auto total =
        first.template Finish<1>(CombineSpan(team, span, width, first), span.row_length);
    if constexpr (std::is_same_v<Second, NoPass>) {
      ending(team, span, width, total);
    } else {
      const auto last = CombineSpan(team, span, width, second, total);
      ending(team, span, width, total, second.template Finish<1>(last, span.row_length));
    }
  }
};

// A value for each slot of the queue and each column. A row's total replaces its first chunk's.
template <class T>
struct SlotValues {
  T* values;
  int64_t width;

  __device__ T& At(int64_t slot, const Span& span) const {
    return values[slot * width + span.column];
  }
  __device__ T OfRow(const Chunk& chunk) const {
    return chunk.span.idle ? T{} : At(chunk.first_slot, chunk.span);
  }
};

template <class T>
SlotValues<T> NewSlotValues(Context& context, const Schedule& schedule) {
  return {context.Scratch<T>(schedule.MayCutRows() ? schedule.capacity * schedule.width : 0),
          schedule.width};
}

template <class AnyPass>
void CombineChunks(Context& context, const Schedule& schedule, AnyPass pass,
                   SlotValues<typename AnyPass::Type> totals) {
  using T = typename AnyPass::Type;
  RunChunks(context, schedule, [=] __device__(const BlockTeam& team, const Chunk& chunk) {
    if (chunk.count == 1 || chunk.slot != chunk.first_slot) return;
    const auto term = [&](int64_t i) -> ChunkTotal<T> {
      return totals.At(chunk.slot + i, chunk.span);
    };
    const T total = CombineTerms<ChunkTotal<T>>(team, 0, chunk.span.idle ? 0 : chunk.count,
                                                typename AnyPass::Combine(), term);
    if (chunk.span.idle || team.rank > 0) return;
    totals.At(chunk.slot, chunk.span) = pass.template Finish<1>(total, chunk.span.row_length);
  });
}

// Finishes the rows of several chunks, given their totals from the first pass.
template <class Ending, class First, class T>
void FinishCutRows(Context& context, const Schedule& schedule, WholeRow<Ending, First, NoPass> job,
                   SlotValues<T> firsts) {
  RunChunks(context, schedule, [=] __device__(const BlockTeam& team, const Chunk& chunk) {
    if (chunk.count > 1) job.ending(team, chunk.span, job.width, firsts.OfRow(chunk));
  });
}

template <class Ending, class First, class Second, class T>
void FinishCutRows(Context& context, const Schedule& schedule, WholeRow<Ending, First, Second> job,
                   SlotValues<T> firsts) {
  const auto seconds = NewSlotValues<typename Second::Type>(context, schedule);
  RunChunks(context, schedule, [=] __device__(const BlockTeam& team, const Chunk& chunk) {
    if (chunk.count == 1) return;
    const auto total = CombineSpan(team, chunk.span, job.width, job.second, firsts.OfRow(chunk));
    if (!chunk.span.idle && team.rank == 0) seconds.At(chunk.slot, chunk.span) = total;
  });
  CombineChunks(context, schedule, job.second, seconds);
  RunChunks(context, schedule, [=] __device__(const BlockTeam& team, const Chunk& chunk) {
    if (chunk.count > 1)
      job.ending(team, chunk.span, job.width, firsts.OfRow(chunk), seconds.OfRow(chunk));
  });
}

template <class Ending, class First, class Second>
void RunPasses(Context& context, const Splits& rows, WholeRow<Ending, First, Second> job) {
  if (rows.rows == 0 || job.width == 0) return;
  const ScratchScope scope(context);
  const Schedule schedule(context, rows, job.width);
  RunShortRows(context, schedule, job);
  const auto firsts = NewSlotValues<typename First::Type>(context, schedule);
  RunChunks(context, schedule, [=] __device__(const BlockTeam& team, const Chunk& chunk) {
    if (chunk.count == 1) return job(team, chunk.span);
    const auto total = CombineSpan(team, chunk.span, job.width, job.first);
    if (!chunk.span.idle && team.rank == 0) firsts.At(chunk.slot, chunk.span) = total;
  });
  if (!schedule.MayCutRows()) return;
  CombineChunks(context, schedule, job.first, firsts);
  FinishCutRows(context, schedule, job, firsts);
}

template <class Store, class First, class Second = NoPass>
void ReduceRows(Context& context, const Splits& rows, int64_t width, Store store, First first,
                Second second = {}) {
  RunPasses(context, rows,
            WholeRow<StoreEnding<Store>, First, Second>{width, {store}, first, second});
}

template <class T, class Map, class First, class Second = NoPass>
void ReduceAndMapRows(Context& context, const Splits& rows, int64_t width, T* out, Map map,
                      First first, Second second = {}) {
  RunPasses(context, rows,
            WholeRow<MapEnding<T, Map>, First, Second>{width, {out, map}, first, second});
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_REDUCE_H_
