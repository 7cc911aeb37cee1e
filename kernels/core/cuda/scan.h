// The GPU's scans. A row of several chunks has their sums taken and scanned first, so that each
// chunk knows where to start.
#ifndef KERNELS_CORE_CUDA_SCAN_H_
#define KERNELS_CORE_CUDA_SCAN_H_

#include <cstdint>

#include "kernels/core/cuda/cub.h"
#include "kernels/core/cuda/reduce.h"
#include "kernels/core/operands.h"

RX_BEGIN_TARGET

// Writes the splits of `rows` rows. length(row) may read splits[row + 1].
template <class Length>
void PrefixSum(Context& context, int64_t rows, Length length, int64_t* splits) {
  Launch(context, rows + 1, [=] __device__(int64_t i) { splits[i] = i > 0 ? length(i - 1) : 0; });
  if (rows > 1) InclusiveSum(context, splits + 1, rows);
}

// Calls store(i, the sum of the terms before i, term(i)) for i from `begin` to `end`.
template <class T, class Team, class Term, class StoreSum>
__device__ void ScanTerms(const Team& team, int64_t begin, int64_t end, bool idle, const Term& term,
                          const StoreSum& store) {
  constexpr int kLoads = 4;
  T carry = 0;
  for (; begin < end; begin += kLoads * team.depth) {
    T terms[kLoads];
    RX_UNROLL
    for (int k = 0; k < kLoads; ++k) {
      const int64_t i = begin + k * team.depth + team.rank;
      terms[k] = i < end && !idle ? term(i) : T{0};
    }
    RX_UNROLL
    for (int k = 0; k < kLoads; ++k) {
      if (begin + k * team.depth >= end) break;
      const int64_t i = begin + k * team.depth + team.rank;
      const Scanned<T> sums = team.Scan(terms[k]);
      if (i < end && !idle) store(i, carry + sums.before, terms[k]);
      carry += sums.total;
    }
  }
}

template <class T>
struct RunningSums {
  const T* values;
  T* out;
  int64_t width;
  bool exclusive, reverse;

  __device__ int64_t Index(const Span& span, int64_t item) const {
    return (reverse ? 2 * span.row_start + span.row_length - 1 - item : item) * width + span.column;
  }

  __device__ Wide<T> Value(const Span& span, int64_t item) const {
    return Load<1>(values + Index(span, item));
  }

  // `start` is added last, since it could round away part of every small value.
  template <class Team>
  __device__ void operator()(const Team& team, const Span& span, Wide<T> start = 0) const {
    const auto store = [&](int64_t item, Wide<T> before, Wide<T> value) {
      Store<1>(out + Index(span, item), start + (exclusive ? before : before + value));
    };
    ScanTerms<Wide<T>>(
        team, span.begin, span.end, span.idle, [&](int64_t item) { return Value(span, item); },
        store);
  }
};

template <class T>
void ScanRows(Context& context, const Rows& input, bool exclusive, bool reverse, T* out) {
  using Total = ChunkTotal<Wide<T>>;
  const ScratchScope scope(context);
  const Schedule schedule(context, input.splits, input.width);
  const RunningSums<T> job{static_cast<const T*>(input.data), out, input.width, exclusive, reverse};
  RunShortRows(context, schedule, job);
  const SlotValues<Total> starts = NewSlotValues<Total>(context, schedule);
  if (schedule.MayCutRows()) {
    RunChunks(context, schedule, [=] __device__(const BlockTeam& team, const Chunk& chunk) {
      const Span& span = chunk.span;
      if (chunk.count == 1) return;
      const auto term = [&](int64_t item) { return job.Value(span, item); };
      const auto total =
          CombineTerms<Wide<T>>(team, span.begin, span.idle ? 0 : span.end, Add(), term);
      if (!span.idle && team.rank == 0) starts.At(chunk.slot, span) = total;
    });
    RunChunks(context, schedule, [=] __device__(const BlockTeam& team, const Chunk& chunk) {
      if (chunk.count == 1 || chunk.slot != chunk.first_slot) return;
      const auto term = [&](int64_t slot) { return starts.At(slot, chunk.span); };
      const auto store = [&](int64_t slot, Total before, Total) {
        starts.At(slot, chunk.span) = before;
      };
      ScanTerms<Total>(team, chunk.slot, chunk.slot + chunk.count, chunk.span.idle, term, store);
    });
  }
  RunChunks(context, schedule, [=] __device__(const BlockTeam& team, const Chunk& chunk) {
    const bool is_first = chunk.slot == chunk.first_slot || chunk.span.idle;
    job(team, chunk.span, is_first ? Total{0} : starts.At(chunk.slot, chunk.span));
  });
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_SCAN_H_
