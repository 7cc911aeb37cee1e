// The CPU's segmented reduction.
//
// A long row is cut into chunks counted from its own start, those into chunks of chunks, and so
// on. Chunks are reduced in parallel, and the row then combines fewer than a chunk's worth from
// each level. So a result depends on neither the threads nor the other rows, and rounding errors
// grow with the logarithm of the length.
#ifndef KERNELS_CORE_CPU_REDUCE_H_
#define KERNELS_CORE_CPU_REDUCE_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/common/passes.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

// Rows are taken in chunks of 2^bits items, with vectors along or across the items.
constexpr int kAlongChunkBits = 10;
constexpr int kAcrossChunkBits = 7;

// The totals of a pass, for the next one to read.
template <class T>
struct Totals {
  const T* of_rows;
  const T* of_chunks;  // By slot. Null unless items are single values and a row has a whole chunk.
};

// A second pass, which finds the first one's totals in memory.
template <class Second, class T>
struct SecondPass : Second {
  Totals<T> first;

  template <class At>
  auto operator()(const At& at) const {
    return Second::operator()(at, at.RowValue(first.of_rows));
  }
};

template <class AnyPass>
bool CanSkipChunk(const AnyPass&, int64_t /*row*/, int64_t /*slot*/) {
  return false;
}

template <class Second, class T>
bool CanSkipChunk(const SecondPass<Second, T>& pass, int64_t row, int64_t slot) {
  if (!Second::kSeeksExtreme || pass.first.of_chunks == nullptr) return false;
  const T extreme = pass.first.of_chunks[slot];
  return extreme == extreme && extreme != pass.first.of_rows[row];
}

template <class T, class Combine, bool kAlong>
class Chunks {
 public:
  static constexpr int N = kLanes<T>;
  static constexpr int kBits = kAlong ? kAlongChunkBits : kAcrossChunkBits;
  static constexpr int64_t kSize = int64_t{1} << kBits;
  using Combiner = Combine;
  using Stored = Values<Pass<Combine, T>, T>;
  // What a reduction gives: one value along a row, or a block of columns.
  static constexpr int kResultLanes = kAlong ? 1 : N;
  using Total = Vec<T, kResultLanes>;

  // A whole chunk of a row, and its number in the row; negative where a slot has no chunk.
  struct Chunk {
    int64_t row, number;
  };

  Splits rows;
  int64_t width;
  T* totals = nullptr;  // Level 1's slots, then level 2's and so on, each `width` values.

  int64_t Slots(int level) const { return rows.items >> (level * kBits); }

  // A chunk's slot is the index of its first item divided by its size, so no two chunks share one.
  // The chunk in a slot is the one that holds the slot's last item.
  Chunk InSlot(int level, int64_t slot) const {
    const int bits = level * kBits;
    const int64_t row = rows.RowOf(((slot + 1) << bits) - 1);
    const int64_t number = slot - (rows[row] >> bits);
    return {row, number < rows.Length(row) >> bits ? number : -1};
  }

  // Combines the source's items from at.item to `end`.
  template <class Source>
  static Total Over(const Source& source, Cursor<N, kAlong> at, int64_t end) {
    const Combine combine;
    Vec<T, N> total = Splat<N>(Combine::template Identity<T>());
    if constexpr (kAlong) {
      for (at.count = N; end - at.item > N; at.item += N)
        total = combine(total, Rounded(source(at)));
      at.count = end - at.item;
      return FoldLanes<T, N>(combine(total, First<N>(source(at), at.count)), combine);
    } else {
      for (; at.item < end; ++at.item) total = combine(total, source(at));
      return total;
    }
  }

  // As Over, for one whole chunk. Four totals take turns, so that no step waits for the last.
  template <class Source>
  static Total OverChunk(const Source& source, Cursor<N, kAlong> at) {
    if constexpr (kAlong) {
      const Combine combine;
      const Vec<T, N> identity = Splat<N>(Combine::template Identity<T>());
      Vec<T, N> totals[4] = {identity, identity, identity, identity};
      at.count = N;
      for (const int64_t end = at.item + kSize; at.item < end;) {
        for (auto& total : totals) total = combine(total, Rounded(source(at))), at.item += N;
      }
      const Vec<T, N> total = combine(combine(totals[0], totals[1]), combine(totals[2], totals[3]));
      return FoldLanes<T, N>(total, combine);
    } else {
      return Over(source, at, at.item + kSize);
    }
  }

  // Gives exactly what Over would, for a row that `vectors` vectors of M lanes cover. All of them
  // are read, so that no branch depends on the row's length.
  template <int M, class Source>
  static T OverShort(const Source& source, int64_t row, int64_t start, int64_t length,
                     int vectors) {
    const Combine combine;
    Cursor<M, true> at{row, start, start, 1, 0, M};
    Vec<T, M> total =
        combine(Splat<M>(Combine::template Identity<T>()), First<M>(source(at), length));
    for (int i = 1; i < vectors; ++i) {
      at.item += M;
      total = combine(total, First<M>(source(at), length - i * M));
    }
    return FoldLanes<T, M>(total, combine);
  }

  // The first `count` lanes, and the identity in the others.
  template <int M>
  static Vec<T, M> First(Vec<T, M> lanes, int64_t count) {
    const auto used = Iota<SignedLike<T>, M>() < static_cast<SignedLike<T>>(count);
    return used ? Rounded(lanes) : Splat<M>(Combine::template Identity<T>());
  }

  // Combines a row's first `chunks` whole chunks.
  Total OverChunks(int64_t row, int64_t chunks, int64_t column, int64_t count) const {
    Total total = Splat<kResultLanes>(Combine::template Identity<T>());
    const T* level_totals = totals;
    for (int level = 1; chunks > 0; ++level, chunks >>= kBits) {
      const int64_t first = rows[row] >> (level * kBits);
      const Cursor<N, kAlong> at{row, 0, first + (chunks & -kSize), width, column, count};
      total = Combine()(total, Over(Stored{{}, level_totals}, at, first + chunks));
      level_totals += Slots(level) * width;
    }
    return total;
  }

  // Fills `totals`. With `from_end`, chunks are counted from the end of their row.
  template <class Source>
  void Prepare(Context& context, const Source& source, bool from_end = false) {
    if (rows.longest < kSize) return;
    int64_t slots = 0;
    int levels = 0;
    for (int64_t left = rows.longest; (left >>= kBits) > 0;) slots += Slots(++levels);
    totals = context.Scratch<T>(MultiplySizes(slots, width));
    FillLevel(context, 1, source, from_end, totals);
    T* below = totals;
    for (int level = 2; level <= levels; ++level) {
      T* out = below + Slots(level - 1) * width;
      FillLevel(context, level, Stored{{}, below}, false, out);
      below = out;
    }
  }

  template <class Source>
  void FillLevel(Context& context, int level, Source source, bool from_end, T* out) const {
    const Chunks self = *this;
    const auto fill = [=](int64_t slot, int64_t column, int64_t count) {
      const Chunk chunk = self.InSlot(level, slot);
      if (chunk.number < 0) return;
      const int64_t start = self.rows[chunk.row] >> ((level - 1) * kBits);
      const int64_t first = from_end ? self.rows[chunk.row + 1] - (chunk.number + 1) * kSize
                                     : start + chunk.number * kSize;
      const Cursor<N, kAlong> at{chunk.row, start, first, self.width, column, count};
      const Total total = CanSkipChunk(source, chunk.row, slot)
                              ? Splat<kResultLanes>(Combine::template Identity<T>())
                              : OverChunk(source, at);
      Store<kResultLanes>(out + slot * self.width + column, total, count);
    };
    ForEachCell(context, Splits::Uniform(Slots(level), kSize), width, N, fill);
  }
};

// Reduces one row, or one block of its columns, and stores the result.
template <class Tree, class Source, class Finish>
struct ReduceRow {
  Tree tree;
  Source source;
  Finish finish;

  void operator()(int64_t row, int64_t column, int64_t count) const {
    const int64_t start = tree.rows[row], end = tree.rows[row + 1];
    const int64_t chunked = (end - start) & -Tree::kSize;
    auto total = Tree::Over(source, {row, start, start + chunked, tree.width, column, count}, end);
    if (__builtin_expect(chunked > 0, false)) {
      total = typename Tree::Combiner()(
          total, tree.OverChunks(row, chunked >> Tree::kBits, column, count));
    }
    total = source.template Finish<Tree::kResultLanes>(total, end - start);
    finish.template Write<Tree::kResultLanes>(row, end - start, row * tree.width + column, total,
                                              count);
  }

  [[gnu::noinline]] void Whole(int64_t row) const { (*this)(row, 0, 1); }
};

template <int M, class Tree, class Source, class Finish>
void ReduceMostlyShort(Context& context, const ReduceRow<Tree, Source, Finish>& any, int vectors) {
  const int64_t covered = vectors * M, last_start = any.tree.rows.items - covered;
  const auto reduce = [=, &any, rows = any.tree.rows, source = any.source,
                       finish = any.finish](int64_t row) {
    const int64_t start = rows[row], length = rows[row + 1] - start;
    if (__builtin_expect(length > covered || start > last_start, false)) return any.Whole(row);
    const auto total =
        Tree::template OverShort<M>(source, row, start, length, M < Tree::N ? 1 : vectors);
    finish.template Write<1>(row, length, row, source.template Finish<1>(total, length), 1);
  };
  const auto skip = [finish = any.finish](int64_t row) {
    finish.template Write<1>(row, 0, row, typename Tree::Total{}, 1);
  };
  ForEachRow(context, any.tree.rows, 8, reduce, skip);
}

// A length that few rows exceed. Huge rows would raise the mean, so a sample corrects it.
inline int64_t UsualLength(const Splits& rows) {
  constexpr int64_t kSample = 64;
  const int64_t by_mean = Min(rows.longest, (2 * rows.items + rows.rows / 2) / rows.rows);
  if (rows.rows < 16 * kSample || rows.longest <= 2 * by_mean) return by_mean;
  int64_t longest = 0, second = 0;
  for (int64_t i = 0; i < kSample; ++i) {
    const int64_t length = rows.Length(rows.rows / kSample * i);
    second = Max(second, Min(longest, length));
    longest = Max(longest, length);
  }
  return Min(by_mean, Max<int64_t>(second, 1));
}

template <bool kAlong, class Source, class Finish>
const typename Source::Type* RunPassAs(Context& context, const Splits& rows, int64_t width,
                                       Source source, Finish finish) {
  using Tree = Chunks<typename Source::Type, typename Source::Combine, kAlong>;
  if (width == 0 || rows.rows == 0) return nullptr;
  ReduceRow<Tree, Source, Finish> reduce{{rows, width}, source, finish};
  reduce.tree.Prepare(context, source);
  if constexpr (kAlong) {
    constexpr int kFew = std::min(Tree::N, 4);
    const int64_t usual = UsualLength(rows);
    if (usual <= kFew) {
      ReduceMostlyShort<kFew>(context, reduce, 1);
    } else {
      ReduceMostlyShort<Tree::N>(context, reduce,
                                 Min<int64_t>(DivideUp(usual, Tree::N), 64 / Tree::N));
    }
  } else {
    ForEachCell(context, rows, width, Tree::N, reduce, 8);
  }
  return kAlong ? reduce.tree.totals : nullptr;
}

// Returns the totals of the chunks, as Totals has them.
template <class Source, class Finish>
const typename Source::Type* RunPass(Context& context, const Splits& rows, int64_t width,
                                     Source source, Finish finish) {
  if constexpr (Source::kVectorsAlong) {
    if (width == 1) return RunPassAs<true>(context, rows, width, source, finish);
  }
  return RunPassAs<false>(context, rows, width, source, finish);
}

template <class Source>
Totals<typename Source::Type> KeepTotals(Context& context, const Splits& rows, int64_t width,
                                         Source source) {
  using T = typename Source::Type;
  T* totals = context.Scratch<T>(MultiplySizes(rows.rows, width));
  return {totals, RunPass(context, rows, width, source, StoreTotal<T>{totals, 0})};
}

template <class First, class Second>
SecondPass<Second, typename First::Type> RunFirstPass(Context& context, const Splits& rows,
                                                      int64_t width, First first, Second second) {
  return {second, KeepTotals(context, rows, width, first)};
}

template <class Finish, class Only>
void ReduceRows(Context& context, const Splits& rows, int64_t width, Finish finish, Only pass) {
  RunPass(context, rows, width, pass, finish);
}

template <class Finish, class First, class Second>
void ReduceRows(Context& context, const Splits& rows, int64_t width, Finish finish, First first,
                Second second) {
  RunPass(context, rows, width, RunFirstPass(context, rows, width, first, second), finish);
}

// Stores map(cursor, the row's totals...) for every element.
template <class T, class Map, class... Total>
void MapElements(Context& context, const Splits& rows, int64_t width, T* out, Map map,
                 const Total*... totals) {
  constexpr int N = kLanes<Wide<T>>;
  const auto write = [=](const auto& at, int64_t count) {
    Store<N>(out + at.Index(), map(at, at.RowValue(totals)...), count);
  };
  ForEachRun(
      context, rows, width, [=, items = rows.items](int64_t row, int64_t begin, int64_t end) {
        if (width == 1) {
          // One vector is written even for an empty row, which saves a branch on short rows.
          do {
            const int64_t count = Min<int64_t>(N, end - begin);
            Prefetch(out + begin, 1024);
            write(Cursor<N, true>{row, 0, begin, 1, 0, begin + N <= items ? N : count}, count);
          } while ((begin += N) < end);
          return;
        }
        for (Cursor<N, false> at{row, 0, begin / width, width, begin % width, 0}; begin < end;) {
          at.count = Min<int64_t>(N, Min(width - at.column, end - begin));
          write(at, at.count);
          begin += at.count;
          if ((at.column += at.count) == width) at.column = 0, ++at.item;
        }
      });
}

template <class T, class Map, class Only>
void ReduceAndMapRows(Context& context, const Splits& rows, int64_t width, T* out, Map map,
                      Only pass) {
  MapElements(context, rows, width, out, map, KeepTotals(context, rows, width, pass).of_rows);
}

template <class T, class Map, class First, class Second>
void ReduceAndMapRows(Context& context, const Splits& rows, int64_t width, T* out, Map map,
                      First first, Second second) {
  const auto pass = RunFirstPass(context, rows, width, first, second);
  MapElements(context, rows, width, out, map, pass.first.of_rows,
              KeepTotals(context, rows, width, pass).of_rows);
}

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_REDUCE_H_
