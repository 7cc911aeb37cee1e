// The segmented reduction, over a source of values, a way to combine two, and a finish.
//
// A long row is cut into chunks counted from its own start, those into chunks of chunks, and so
// on. Chunks are reduced in parallel, and the row then combines fewer than a chunk's worth from
// each level. So a result depends on neither the threads nor the other rows, and rounding errors
// grow with the logarithm of the length.
#ifndef KERNELS_CORE_ALGORITHMS_REDUCE_ROWS_H_
#define KERNELS_CORE_ALGORITHMS_REDUCE_ROWS_H_

#include "kernels/core/algorithms/numbers.h"

namespace ragged_ext::RX_TARGET {

// The `count` elements for which a source is asked: consecutive items when kAlong, where the
// width is 1, and otherwise consecutive columns of one item.
template <int N, bool kAlong>
struct Place {
  static constexpr int kWidth = N;
  int64_t row, row_start, item, width, column, count;

  template <class T>
  RX_HD Vec<Wide<T>, N> Value(const T* values) const {
    const T* first = values + (kAlong ? item : item * width + column);
    Prefetch(first, 1024);
    return Load<N>(first, count);
  }

  // From an array with one item for each row.
  template <class T>
  RX_HD Vec<T, N> RowValue(const T* values) const {
    return kAlong ? Splat<N>(values[row]) : Load<N>(values + row * width + column, count);
  }

  template <class Integer>
  RX_HD Vec<Integer, N> Position() const {
    using Bits = std::make_unsigned_t<Integer>;
    const Vec<Bits, N> first = Splat<N>(static_cast<Bits>(item - row_start));
    return Convert<Integer, N>(kAlong ? first + Iota<Bits, N>() : first);
  }
};

template <class T>
struct Values {
  using Type = Wide<T>;
  const T* values;

  template <class At>
  RX_HD Vec<Type, At::kWidth> operator()(const At& at) const {
    return at.Value(values);
  }
};

// A source may overload this, to leave unread a chunk that holds only the identity.
template <class Source>
RX_HD bool IsIdle(const Source&, int64_t /*row*/, int64_t /*slot*/) {
  return false;
}

template <class T, class Combine, bool kAlong>
class Chunks {
 public:
  static constexpr int N = kLanes<T>;
  static constexpr int kBits = kAlong ? kAlongChunkBits : kAcrossChunkBits;
  static constexpr int64_t kSize = int64_t{1} << kBits;
  using Combiner = Combine;
  using Lanes = Vec<T, N>;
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

  RX_HD int64_t Slots(int level) const { return rows.items >> (level * kBits); }

  // A chunk's slot is its first item divided by its size, so it holds the slot's last item.
  RX_HD Chunk InSlot(int level, int64_t slot) const {
    const int bits = level * kBits;
    const int64_t row = rows.RowOf(((slot + 1) << bits) - 1);
    const int64_t number = slot - (rows[row] >> bits);
    return {row, number < rows.Length(row) >> bits ? number : -1};
  }

  // Combines the source's items from at.item to `end`.
  template <class Source>
  RX_HD static Total Over(const Source& source, Place<N, kAlong> at, int64_t end) {
    const Combine combine;
    Lanes total = Splat<N>(Combine::template Identity<T>());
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
  RX_HD static Total OverChunk(const Source& source, Place<N, kAlong> at) {
    if constexpr (kAlong) {
      const Combine combine;
      const Lanes identity = Splat<N>(Combine::template Identity<T>());
      Lanes totals[4] = {identity, identity, identity, identity};
      at.count = N;
      for (const int64_t end = at.item + kSize; at.item < end;) {
        for (Lanes& total : totals) total = combine(total, Rounded(source(at))), at.item += N;
      }
      const Lanes total = combine(combine(totals[0], totals[1]), combine(totals[2], totals[3]));
      return FoldLanes<T, N>(total, combine);
    } else {
      return Over(source, at, at.item + kSize);
    }
  }

  // Over, to the bit, for a row that `vectors` vectors of M lanes cover. All of them are read, so
  // that no branch depends on the row's length.
  template <int M, class Source>
  RX_HD static T OverShort(const Source& source, int64_t row, int64_t start, int64_t length,
                           int vectors) {
    const Combine combine;
    Place<M, true> at{row, start, start, 1, 0, M};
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
  RX_HD static Vec<T, M> First(Vec<T, M> lanes, int64_t count) {
    const auto used = Iota<SignedLike<T>, M>() < static_cast<SignedLike<T>>(count);
    return used ? Rounded(lanes) : Splat<M>(Combine::template Identity<T>());
  }

  // Combines a row's first `chunks` whole chunks.
  RX_HD Total OverChunks(int64_t row, int64_t chunks, int64_t column, int64_t count) const {
    Total total = Splat<kResultLanes>(Combine::template Identity<T>());
    const T* level_totals = totals;
    for (int level = 1; chunks > 0; ++level, chunks >>= kBits) {
      const int64_t first = rows[row] >> (level * kBits);
      const Place<N, kAlong> at{row, 0, first + (chunks & -kSize), width, column, count};
      total = Combine()(total, Over(Values<T>{level_totals}, at, first + chunks));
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
      FillLevel(context, level, Values<T>{below}, false, out);
      below = out;
    }
  }

  template <class Source>
  void FillLevel(Context& context, int level, Source source, bool from_end, T* out) const {
    const Chunks self = *this;
    const auto fill = [=] RX_HD(int64_t slot, int64_t column, int64_t count) {
      const Chunk chunk = self.InSlot(level, slot);
      if (chunk.number < 0) return;
      const int64_t start = self.rows[chunk.row] >> ((level - 1) * kBits);
      const int64_t first = from_end ? self.rows[chunk.row + 1] - (chunk.number + 1) * kSize
                                     : start + chunk.number * kSize;
      const Place<N, kAlong> at{chunk.row, start, first, self.width, column, count};
      const Total total = IsIdle(source, chunk.row, slot)
                              ? Splat<kResultLanes>(Combine::template Identity<T>())
                              : OverChunk(source, at);
      Store<kResultLanes>(out + slot * self.width + column, total, count);
    };
    ForEachCell(context, Splits::Uniform(Slots(level), kSize), width, N, fill);
  }
};

// Calls finish.Write<lanes>(row, row_length, result_index, total, count) on a row's results.
template <class Tree, class Source, class Finish>
struct ReduceRow {
  Tree tree;
  Source source;
  Finish finish;

  RX_HD void operator()(int64_t row, int64_t column, int64_t count) const {
    const int64_t start = tree.rows[row], end = tree.rows[row + 1];
    const int64_t chunked = (end - start) & -Tree::kSize;
    auto total = Tree::Over(source, {row, start, start + chunked, tree.width, column, count}, end);
    if (__builtin_expect(chunked > 0, false)) {
      total = typename Tree::Combiner()(
          total, tree.OverChunks(row, chunked >> Tree::kBits, column, count));
    }
    finish.template Write<Tree::kResultLanes>(row, end - start, row * tree.width + column, total,
                                              count);
  }

  [[gnu::noinline]] RX_HD void Whole(int64_t row) const { (*this)(row, 0, 1); }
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
    finish.template Write<1>(row, length, row, total, 1);
  };
  const auto skip = [finish = any.finish](int64_t row) {
    finish.template Write<1>(row, 0, row, typename Tree::Total{}, 1);
  };
  ForEachRow(context, any.tree.rows, 8, reduce, skip);
}

// A length that few rows exceed. A sample tells where huge rows have raised the mean.
inline int64_t UsualLength(const Splits& rows) {
  constexpr int64_t kSample = 64;
  const int64_t by_mean = Least(rows.longest, (2 * rows.items + rows.rows / 2) / rows.rows);
  if (rows.rows < 16 * kSample || rows.longest <= 2 * by_mean) return by_mean;
  int64_t longest = 0, second = 0;
  for (int64_t i = 0; i < kSample; ++i) {
    const int64_t length = rows.Length(rows.rows / kSample * i);
    second = Most(second, Least(longest, length));
    longest = Most(longest, length);
  }
  return Least(by_mean, Most<int64_t>(second, 1));
}

template <class Combine, bool kAlong, class Source, class Finish>
const typename Source::Type* ReduceRowsAs(Context& context, const Splits& rows, int64_t width,
                                          Source source, Finish finish) {
  using Tree = Chunks<typename Source::Type, Combine, kAlong>;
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
                                 Least<int64_t>(DivideUp(usual, Tree::N), 64 / Tree::N));
    }
  } else {
    ForEachCell(context, rows, width, Tree::N, reduce, 8);
  }
  return reduce.tree.totals;
}

// Returns the totals of the chunks, by slot, or null if no row has a whole one.
template <class Combine, class Source, class Finish>
const typename Source::Type* ReduceRows(Context& context, const Splits& rows, int64_t width,
                                        Source source, Finish finish) {
  if constexpr (kLanes<typename Source::Type> > 1) {
    if (width == 1) return ReduceRowsAs<Combine, true>(context, rows, width, source, finish);
  }
  return ReduceRowsAs<Combine, false>(context, rows, width, source, finish);
}

// Stores each total, or its mean, as type T. A null `out` is replaced by `wide_out`, for totals
// that a later pass reads unrounded.
template <class T>
struct StoreTotal {
  T* out;
  Wide<T>* wide_out;
  Wide<T> empty;
  bool mean;

  template <int N>
  RX_HD void Write(int64_t, int64_t length, int64_t index, Vec<Wide<T>, N> total,
                   int64_t count) const {
    if constexpr (std::is_floating_point_v<Wide<T>>) {
      if (mean) total /= static_cast<Wide<T>>(Most<int64_t>(length, 1));
    }
    // Chosen by a mask: whether a row is empty is too random for a branch.
    using Bits = Vec<SignedLike<Wide<T>>, N>;
    const Bits is_empty = Splat<N>(-static_cast<SignedLike<Wide<T>>>(length == 0));
    total = BitCast<Vec<Wide<T>, N>>((BitCast<Bits>(total) & ~is_empty) |
                                     (BitCast<Bits>(Splat<N>(empty)) & is_empty));
    if (std::is_enum_v<T> && out) {
      Store<N>(out + index, total, count);
    } else {
      Store<N>(wide_out + index, total, count);
    }
  }
};

template <class T>
StoreTotal<T> StoreIn(void* out, Wide<T> empty = 0, bool mean = false) {
  return {static_cast<T*>(out), static_cast<Wide<T>*>(out), empty, mean};
}

// Reduces the input's values into scratch memory, for a second pass to read.
template <class Combine, class T, class Source = Values<T>>
Wide<T>* RowTotals(Context& context, const Rows& input, Source source, bool mean = false,
                   const Wide<T>** chunk_totals = nullptr) {
  Wide<T>* totals = context.Scratch<Wide<T>>(MultiplySizes(input.splits.rows, input.width));
  const Wide<T>* chunks = ReduceRows<Combine>(context, input.splits, input.width, source,
                                              StoreTotal<T>{nullptr, totals, 0, mean});
  if (chunk_totals) *chunk_totals = chunks;
  return totals;
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_REDUCE_ROWS_H_
