// The CPU's segmented reduction.
//
// A long row is cut into chunks counted from its own start, those into chunks of chunks, and so
// on. Chunks are reduced in parallel, and the row then combines fewer than a chunk's worth from
// each level. So a result depends on neither the threads nor the other rows, and rounding errors
// grow with the logarithm of the length.
#ifndef KERNELS_CORE_CPU_REDUCE_H_
#define KERNELS_CORE_CPU_REDUCE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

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
  [[gnu::noinline]] Chunk InSlot(int level, int64_t slot) const {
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

  // What Over would fold, for a row of up to `covered` values. Vectors of M lanes are read that
  // far, so that no branch depends on the row's length.
  template <int M, class Source>
  static Vec<T, M> Partial(const Source& source, int64_t row, int64_t start, int length,
                           int covered) {
    Cursor<M, true> at{row, start, start, 1, 0, M};
    Vec<T, M> total = Splat<M>(Combine::template Identity<T>());
    const Vec<SignedLike<T>, M> end = Splat<M>(SignedLike<T>{length});
    for (auto index = Iota<SignedLike<T>, M>(); at.item < start + covered;
         at.item += M, index += M) {
      const Vec<T, M> combined = Combine()(total, Rounded(source(at)));
      total = index < end ? combined : total;
    }
    return total;
  }

  // The first `count` lanes, and the identity in the others.
  template <int M>
  static Vec<T, M> First(Vec<T, M> lanes, int64_t count) {
    const auto used = Iota<SignedLike<T>, M>() < static_cast<SignedLike<T>>(count);
    return used ? Rounded(lanes) : Splat<M>(Combine::template Identity<T>());
  }

  // Combines a row's first `chunks` whole chunks.
  [[gnu::noinline]] Total OverChunks(int64_t row, int64_t chunks, int64_t column,
                                     int64_t count) const {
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
  [[gnu::noinline]] void FillLevel(Context& context, int level, Source source, bool from_end,
                                   T* out) const {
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
void ReduceMostlyShort(Context& context, const ReduceRow<Tree, Source, Finish>& any, int covered) {
  const int64_t last_start = any.tree.rows.items - covered;
  const auto reduce = [=, &any, rows = any.tree.rows, source = any.source,
                       finish = any.finish](int64_t row) {
    const int64_t start = rows[row], length = rows[row + 1] - start;
    if (__builtin_expect(length > covered || start > last_start, false)) return any.Whole(row);
    const auto total = FoldLanes<typename Source::Type, M>(
        Tree::template Partial<M>(source, row, start, length, M < Tree::N ? M : covered),
        typename Source::Combine());
    finish.template Write<1>(row, length, row, source.template Finish<1>(total, length), 1);
  };
  const auto skip = [finish = any.finish](int64_t row) {
    finish.template Write<1>(row, 0, row, typename Tree::Total{}, 1);
  };
  ForEachRow(context, any.tree.rows, 8, reduce, skip);
}

// A cursor at the same index in each of N consecutive rows, which lie within 4 N values of `base`.
template <int N, class Index>
struct RowsCursor {
  static constexpr int kWidth = N;
  int64_t row, base;
  Vec<Index, N> starts;
  Index position;

  template <class T>
  Vec<Wide<T>, N> Value(const T* values) const {
    return Pick(values + base, starts + position);
  }
  template <class T>
  Vec<Wide<T>, N> FirstValue(const T* values) const {
    return Pick(values + base, starts);
  }
  template <class T>
  Vec<T, N> RowValue(const T* values) const {
    return Load<N>(values + row);
  }
  template <class Integer>
  Vec<Integer, N> Position() const {
    return Splat<N>(Integer(position));
  }

  template <class T>
  static Vec<Wide<T>, N> Pick(const T* values, Vec<Index, N> indices) {
#if RX_VECTOR_BYTES >= 32 && !defined(__clang__)
    const auto at = Convert<SignedLike<Wide<T>>, N>(indices);
    const auto low = __builtin_shuffle(Load<N>(values), Load<N>(values + N), at);
    const auto high = __builtin_shuffle(Load<N>(values + 2 * N), Load<N>(values + 3 * N), at);
    return at < 2 * N ? low : high;
#else
    Vec<Wide<T>, N> lanes{};
    for (int i = 0; i < N; ++i) lanes[i] = Load<1>(values + (indices[i] & (4 * N - 1)));
    return lanes;
#endif
  }
};

template <class Part, class = void>
constexpr bool kTakesRowVectors = false;
template <class Part>
constexpr bool kTakesRowVectors<Part, std::enable_if_t<Part::kRowVectors>> = true;

// For rows that mostly have four values or fewer. Each lane takes a row, and combines its terms in
// the order that FoldLanes would. Returns a bit for each of the rows that it has left undone.
template <class Tree, class Source, class Finish>
[[gnu::flatten]] uint32_t ReduceTinyRows(const Splits& rows, int64_t row, const Source& source,
                                         const Finish& finish) {
  using T = typename Source::Type;
  using Index = SignedLike<T>;
  constexpr int N = Tree::N, kAll = (1 << N) - 1;
  const int64_t base = rows[row];
  if (rows[row + N] - base > INT32_MAX || base + 4 * N > rows.items) return kAll;
  Index bounds[2][N];
  for (int i = 0; i < N; ++i)
    bounds[0][i] = rows[row + i] - base, bounds[1][i] = rows[row + i + 1] - base;
  const auto starts = Load<N>(bounds[0]), ends = Load<N>(bounds[1]), lengths = ends - starts;
  const uint32_t filled = LaneBits<N>(lengths > 0);
  const uint32_t undone = LaneBits<N>(lengths > 4) | (LaneBits<N>(ends > 4 * N) & filled);
  const Vec<T, N> identity = Splat<N>(Source::Combine::template Identity<T>());
  Vec<T, N> total = identity;
  if (undone != filled) {
    const typename Source::Combine combine;
    Vec<T, N> terms[4];
    for (Index i = 0; i < 4; ++i) {
      const Vec<T, N> term = Rounded(source(RowsCursor<N, Index>{row, base, starts, i}));
      terms[i] = lengths > i ? term : identity;
    }
    total = combine(combine(terms[0], terms[2]), combine(terms[1], terms[3]));
    total = source.template Finish<N>(combine(identity, total), lengths);
  }
  finish.template Write<N>(row, lengths, row, total, N);
  return undone;
}

// Folds each of N vectors as FoldLanes would, and gives vector i's total in lane i.
template <int N, int kStep = N / 2, class V, class Combine>
[[gnu::always_inline]] inline V FoldEach(V* vectors, Combine combine) {
  if constexpr (kStep == 0) {
    return vectors[0];
  } else {
#pragma GCC unroll 8
    for (int i = 0; i < kStep; ++i) {
      const V a = vectors[i], b = vectors[i + kStep];
      vectors[i] = combine(BlendLanes<kStep, N>(a, SwapLanes<kStep, N>(b)),
                           BlendLanes<kStep, N>(SwapLanes<kStep, N>(a), b));
    }
    return FoldEach<N, kStep / 2>(vectors, combine);
  }
}

// As ReduceTinyRows, for rows shorter than a chunk. At least `vectors` vectors of each are read.
template <class Tree, class Source, class Finish>
[[gnu::flatten]] uint32_t ReduceShortRows(const Splits& rows, int64_t row, int vectors,
                                          const Source& source, const Finish& finish) {
  using T = typename Source::Type;
  constexpr int N = Tree::N;
  if (rows[row + N] + vectors * N > rows.items) return (1 << N) - 1;
  Vec<T, N> partial[N];
  SignedLike<T> lengths[N];
  for (int i = 0; i < N; ++i) lengths[i] = Min(rows.Length(row + i), +Tree::kSize);
#pragma GCC unroll 1
  for (int i = 0; i < N; ++i) {
    const int length = lengths[i] % Tree::kSize;
    partial[i] =
        Tree::template Partial<N>(source, row + i, rows[row + i], length, Max(vectors * N, length));
  }
  const auto all = Load<N>(lengths);
  const auto totals = FoldEach<N>(partial, typename Source::Combine());
  finish.template Write<N>(row, all, row, source.template Finish<N>(totals, all), N);
  return LaneBits<N>(all == +Tree::kSize);
}

// Finishes and stores the totals of a vector of rows at once.
template <class Tree, class Source, class Finish>
void ReduceRowVectors(Context& context, const ReduceRow<Tree, Source, Finish>& any, int vectors) {
  ForEachStretch(context, any.tree.rows, 1, 8, [&any, vectors](Cut from, Cut to) {
    const Splits rows = any.tree.rows;
    const Source source = any.source;
    const Finish finish = any.finish;
    for (int64_t row = from.row; row < to.row; row += 64) {
      const int count = Min<int64_t>(64, to.row - row);
      uint64_t undone = 0;
      int i = 0;
      if (vectors == 0 && count == 64 && rows.data) {
        // Where nearly all rows are empty, only the others are reduced.
        if (const uint64_t filled = FilledRows(rows.data + row); CountBits(filled) <= 12) {
          using T = typename Source::Type;
          const Vec<SignedLike<T>, Tree::N> lengths{};
          for (undone = filled; i < 64; i += Tree::N)
            finish.template Write<Tree::N>(row + i, lengths, row + i, Vec<T, Tree::N>{}, Tree::N);
        }
      }
      for (; i + Tree::N <= count; i += Tree::N) {
        undone |=
            uint64_t{vectors == 0 ? ReduceTinyRows<Tree>(rows, row + i, source, finish)
                                  : ReduceShortRows<Tree>(rows, row + i, vectors, source, finish)}
            << i;
      }
      for (; undone != 0; undone &= undone - 1) any.Whole(row + __builtin_ctzll(undone));
      for (; i < count; ++i) any.Whole(row + i);
    }
  });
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
    const int vectors = Min<int64_t>(DivideUp(usual, Tree::N), 64 / Tree::N);
    if constexpr (kTakesRowVectors<Source> && kTakesRowVectors<Finish>) {
      ReduceRowVectors(context, reduce, usual > 4 ? vectors : 0);
    } else if (usual <= kFew) {
      ReduceMostlyShort<kFew>(context, reduce, kFew);
    } else {
      ReduceMostlyShort<Tree::N>(context, reduce, vectors * Tree::N);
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

// MapElements for single values. Vectors run across the ends of rows.
template <class T, class Map, size_t... kPass, class... Total>
void MapAcrossRows(Context& context, const Splits& rows, T* out, Map map,
                   std::index_sequence<kPass...>, const Total*... totals) {
  constexpr int N = kLanes<Wide<T>>, kPasses = sizeof...(Total);
  const auto total_of = [of_pass = std::array{totals...}](int64_t row, int pass) {
    return of_pass[pass][row];
  };
  const auto write = [=](const ItemBlock<Wide<T>, kPasses>& block) {
    const int64_t first = block.first, count = block.count;
    for (int64_t i = 0; i < count; i += N) {
      const Cursor<N, true> at{0, 0, first + i, 1, 0, Min<int64_t>(N, count - i)};
      Store<N>(out + at.item, map(at, Load<N>(block.of_row[kPass] + i)...), at.count);
    }
  };
  ForEachItemBlock<Wide<T>, kPasses>(context, rows, total_of, write);
}

// Stores map(cursor, the row's totals...) for every element.
template <class T, class Map, class... Total>
void MapElements(Context& context, const Splits& rows, int64_t width, T* out, Map map,
                 const Total*... totals) {
  constexpr int N = kLanes<Wide<T>>;
  const auto write = [=](const auto& at, int64_t count) {
    Store<N>(out + at.Index(), map(at, at.RowValue(totals)...), count);
  };
  constexpr bool kAcrossRows = std::is_base_of_v<ElementMap, Map>;
  if constexpr (kAcrossRows) {
    if (width == 1)
      return MapAcrossRows(context, rows, out, map, std::index_sequence_for<Total...>(), totals...);
  }
  ForEachRun(
      context, rows, width, [=, items = rows.items](int64_t row, int64_t begin, int64_t end) {
        if (!kAcrossRows && width == 1) {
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
