// Reduces each group of consecutive rows to one row, position by position, without moving a value
// first. A large group is cut into chunks, whose results are the rows of the next round. So a
// result does not depend on the threads, and rounding errors grow with the logarithm of the group's
// size.
#ifndef KERNELS_CORE_CPU_OVERLAY_H_
#define KERNELS_CORE_CPU_OVERLAY_H_

#include <cstdint>
#include <vector>

#include "kernels/core/common/numbers.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/cpu/scan.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

class OverlayPlan {
 public:
  // Writes the result's splits to `merged`.
  OverlayPlan(Context& context, Splits groups, Splits rows, int64_t* merged) : context_(context) {
    while (groups.longest > kChunkRows) {
      const Splits chunks = CutIntoChunks(groups);
      rows = AddRound(chunks, rows, context.Scratch<int64_t>(chunks.rows + 1));
    }
    AddRound(groups, rows, merged);
  }

  // With null `values`, every value is 1.
  template <class Combine, class T>
  void Run(const T* values, int64_t width, T* out) const {
    const ScratchScope scope(context_);
    for (const Round& round : rounds_) {
      T* results =
          &round == &rounds_.back() ? out : context_.Scratch<T>(round.merged.items * width);
      const int64_t work = 4 * round.rows.items + 32 * round.rows.rows / width;
      const auto combine = [=](int64_t chunk, int64_t begin, int64_t end) {
        if (begin < end) Overlay<Combine>(round, values, width, chunk, begin, end, results);
      };
      ForEachRun(context_, round.merged, width, combine,
                 work / Max<int64_t>(round.merged.items, 1));
      values = results;
    }
  }

 private:
  static constexpr int64_t kChunkRows = 256;

  struct Round {
    Splits chunks, rows, merged;
  };

  // Returns the splits of the rows among the chunks, and makes `groups` those of the chunks.
  Splits CutIntoChunks(Splits& groups) const {
    const Splits whole = groups;
    int64_t* before = context_.Scratch<int64_t>(whole.rows + 1);
    const auto chunks_in = [=](int64_t group) { return DivideUp(whole.Length(group), kChunkRows); };
    PrefixSum(context_, whole.rows, chunks_in, before);
    groups = {before, whole.rows, before[whole.rows], DivideUp(whole.longest, kChunkRows)};
    int64_t* starts = context_.Scratch<int64_t>(groups.items + 1);
    ForEachItem(context_, groups, [=](int64_t group, int64_t chunk) {
      starts[chunk] = whole[group] + (chunk - before[group]) * kChunkRows;
    });
    starts[groups.items] = whole.items;
    return {starts, groups.items, whole.items, kChunkRows};
  }

  Splits AddRound(Splits chunks, Splits rows, int64_t* merged) {
    ForEachRow(
        context_, chunks, 8,
        [=](int64_t chunk) {
          int64_t longest = 0;
          for (int64_t row = chunks[chunk], end = chunks[chunk + 1]; row < end; ++row)
            longest = Max(longest, rows.Length(row));
          merged[chunk + 1] = longest;
        },
        [=](int64_t chunk) { merged[chunk + 1] = 0; });
    PrefixSum(context_, chunks.rows, [=](int64_t chunk) { return merged[chunk + 1]; }, merged);
    rounds_.push_back({chunks, rows, {merged, chunks.rows, merged[chunks.rows], rows.longest}});
    return rounds_.back().merged;
  }

  // Writes the elements from `begin` to `end` of a chunk's row. The first few vectors stay in
  // registers and are read for every row, so that no branch depends on a short row's length.
  template <class Combine, class T>
  static void Overlay(const Round& round, const T* values, int64_t width, int64_t chunk,
                      int64_t begin, int64_t end, T* results) {
    constexpr int N = kLanes<T>, kHeld = 3;
    using Lanes = Vec<T, N>;
    const Splits rows = round.rows;
    const Lanes identity = Splat<N>(Combine::template Identity<T>());
    const int64_t count = end - begin, skipped = begin - round.merged[chunk] * width;
    const int64_t last_whole = rows.items * width - N;
    const auto read = [=](int64_t at, int64_t left) {
      const SignedLike<T> used = Max<int64_t>(0, Min<int64_t>(N, left));
      const Lanes lanes = !values            ? Splat<N>(T{1})
                          : at <= last_whole ? Load<N>(values + at)
                          : used > 0         ? Load<N>(values + at, used)
                                             : identity;
      return Iota<SignedLike<T>, N>() < used ? lanes : identity;
    };
    T* out = results + begin;
    for (int64_t i = kHeld * N; i < count; ++i) out[i] = identity[0];
    Lanes held[kHeld] = {identity, identity, identity};
    const auto add_row = [&](int64_t row) {
      const int64_t start = rows[row] * width + skipped;
      const int64_t length = Min(rows[row + 1] * width - start, count);
#pragma GCC unroll 3
      for (int i = 0; i < kHeld; ++i) {
        if (i * N < count) held[i] = Combine()(held[i], read(start + i * N, length - i * N));
      }
      for (int64_t i = kHeld * N; i < length; i += N) {
        const Lanes terms = read(start + i, length - i);
        if (count - i >= N) {
          Store<N>(out + i, Combine()(Load<N>(out + i), terms));
        } else {
          Store<N>(out + i, Combine()(Load<N>(out + i, count - i), terms), count - i);
        }
      }
    };
    VisitRows(rows, round.chunks[chunk], round.chunks[chunk + 1], add_row, DoNothing());
#pragma GCC unroll 3
    for (int i = 0; i < kHeld; ++i) {
      if (i * N < count) Store<N>(out + i * N, held[i], Min<int64_t>(N, count - i * N));
    }
  }

  Context& context_;
  std::vector<Round> rounds_;
};

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_OVERLAY_H_
