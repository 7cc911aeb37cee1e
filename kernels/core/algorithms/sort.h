// Argsort, top k and unique, on the back end's stable sort of integer keys.
#ifndef KERNELS_CORE_ALGORITHMS_SORT_H_
#define KERNELS_CORE_ALGORITHMS_SORT_H_

#include "kernels/core/algorithms/select.h"
#include "kernels/core/algorithms/statistics.h"

namespace ragged_ext::RX_TARGET {

// Maps numbers to signed integers in the same order. Both zeros get one key, and NaN the largest.
template <class Bits>
struct NumberKeys {
  using Key = SignedLike<Bits>;
  static constexpr bool kExact = true;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  const Bits* values;
  Bits infinity;  // Zero for integers.
  Bits flip;      // The sign bit for unsigned integers.

  RX_HD Key operator()(int64_t i) const {
    const Bits bits = values[i];
    if (infinity == 0) return static_cast<std::make_signed_t<Bits>>(bits ^ flip);
    const Key size = Least<Key>(bits & ~kSign, infinity + 1);
    const Key negative = -Key((bits >= kSign) & (size <= Key(infinity)));
    return (size ^ negative) - negative;
  }
  RX_HD bool Equal(int64_t i, int64_t j) const { return (*this)(i) == (*this)(j); }
};

#ifdef RX_VECTOR_BYTES
// Maps strings to their first eight bytes, which leaves ties to settle. Only a CPU has strings.
struct StringKeys {
  using Key = int64_t;
  static constexpr bool kExact = false;
  const std::string_view* values;

  Key operator()(int64_t i) const {
    const auto bytes = LoadFirst<16>(values[i].data(), Least<size_t>(values[i].size(), 8));
    const uint64_t prefix = BitCast<Vec<uint64_t, 2>>(bytes)[0];
    return __builtin_bswap64(prefix) ^ uint64_t { 1 } << 63;
  }
  bool Equal(int64_t i, int64_t j) const { return values[i] == values[j]; }
};
#endif

template <class Visit>
void VisitKeys(const void* data, DType dtype, const Visit& visit) {
  const auto numbers = [&](auto infinity, bool is_unsigned) {
    using Keys = NumberKeys<decltype(infinity)>;
    const decltype(infinity) flip = is_unsigned ? Keys::kSign : 0;
    visit(Keys{static_cast<const decltype(infinity)*>(data), infinity, flip});
  };
  switch (dtype) {
    case DType::kInt8:
    case DType::kUInt8:
      return numbers(uint8_t{0}, dtype == DType::kUInt8);
    case DType::kInt16:
    case DType::kUInt16:
      return numbers(uint16_t{0}, dtype == DType::kUInt16);
    case DType::kInt32:
    case DType::kUInt32:
      return numbers(uint32_t{0}, dtype == DType::kUInt32);
    case DType::kInt64:
    case DType::kUInt64:
      return numbers(uint64_t{0}, dtype == DType::kUInt64);
    case DType::kHalf:
      return numbers(uint16_t{0x7c00}, false);
    case DType::kBFloat16:
      return numbers(uint16_t{0x7f80}, false);
    case DType::kFloat:
      return numbers(uint32_t{0x7f800000}, false);
    case DType::kDouble:
      return numbers(uint64_t{0x7ff} << 52, false);
    case DType::kStringView:
#ifdef RX_VECTOR_BYTES
      return visit(StringKeys{static_cast<const std::string_view*>(data)});
#else
      Fail("strings are sorted on the CPU only");
#endif
  }
}

// Sorts one column of the input at a time, reusing its memory.
template <class Keys>
struct ColumnSorter {
  using Key = typename Keys::Key;
  Keys key_of;
  Splits rows;
  int64_t width;
  bool descending;
  Key* keys;

  void MakeKeys(Context& context, int64_t column) const {
    const ColumnSorter self = *this;
    const Key flip = descending ? -1 : 0;
    const auto make_key = [=] RX_HD(int64_t i) {
      self.keys[i] = self.key_of(self.width == 1 ? i : i * self.width + column) ^ flip;
    };
    ForEach(context, rows.items, make_key, Keys::kExact ? 8 : 64);
  }

  // Sorts the items by `column`, ascending and starting from the order `before` if that is given.
  void Sort(Context& context, int64_t column, const int32_t* before, int64_t wanted,
            int32_t* out) const {
    const ColumnSorter self = *this;
    if (before) {
      ForEachItem(context, rows, [=] RX_HD(int64_t row, int64_t i) {
        self.keys[i] = self.key_of((self.rows[row] + before[i]) * self.width + column);
      });
    } else {
      MakeKeys(context, column);
    }
    SortRows(context, rows, keys, Keys::kExact ? wanted : rows.longest, out);
    if (before) {
      ForEachItem(context, rows,
                  [=] RX_HD(int64_t row, int64_t i) { out[i] = before[self.rows[row] + out[i]]; });
    }
    if constexpr (!Keys::kExact) SettleTies(context, column, out);
  }

  void SettleTies(Context& context, int64_t column, int32_t* order) const {
    const auto settle = [&](int64_t row) {
      const auto at = [&](int32_t place) { return (rows[row] + place) * width + column; };
      const auto less = [&](int32_t a, int32_t b) {
        return key_of.values[at(descending ? b : a)] < key_of.values[at(descending ? a : b)];
      };
      for (int32_t *first = order + rows[row], *end = order + rows[row + 1]; first != end;) {
        int32_t* last = first + 1;
        for (const Key key = key_of(at(*first)); last != end && key_of(at(*last)) == key;) ++last;
        if (!std::is_sorted(first, last, less)) std::stable_sort(first, last, less);
        first = last;
      }
    };
    ForEachRow(context, rows, 128, settle);
  }
};

template <class Keys>
ColumnSorter<Keys> MakeSorter(Context& context, const Rows& input, Keys keys, bool descending) {
  return {keys, input.splits, input.width, descending,
          context.Scratch<typename Keys::Key>(input.splits.items)};
}

// Sorts each column on its own. Only each row's first `wanted` places need be right.
template <class Keys>
void SortColumns(Context& context, const Rows& input, Keys keys, bool descending, int64_t wanted,
                 int32_t* out) {
  const int64_t width = input.width, items = input.splits.items;
  if (items == 0 || width == 0) return;
  if (width == 1)
    return MakeSorter(context, input, keys, descending).Sort(context, 0, nullptr, wanted, out);
  // Each row's columns become rows, so that one sort serves them all.
  const Splits rows = input.splits;
  int64_t* splits = context.Scratch<int64_t>(AddSizes(MultiplySizes(rows.rows, width), 1));
  ForEach(context, rows.rows * width + 1, [=] RX_HD(int64_t i) {
    const int64_t row = i / width, column = i % width;
    splits[i] = rows[row] * width + (column > 0 ? rows.Length(row) * column : 0);
  });
  const Splits columns{splits, rows.rows * width, items * width, rows.longest};
  const auto element_of = [=] RX_HD(int64_t column_row, int64_t i) {
    return (rows[column_row / width] + i - splits[column_row]) * width + column_row % width;
  };
  using Value = std::remove_const_t<std::remove_pointer_t<decltype(keys.values)>>;
  Value* transposed = context.Scratch<Value>(columns.items);
  const Value* values = keys.values;
  ForEachRun(context, columns, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    for (int64_t i = begin, at = element_of(row, i); i < end; ++i, at += width) {
      transposed[i] = values[at];
    }
  });
  keys.values = transposed;
  int32_t* order = context.Scratch<int32_t>(columns.items);
  SortColumns(context, {transposed, columns, 1}, keys, descending, rows.longest, order);
  ForEachRun(context, columns, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    for (int64_t i = begin, at = element_of(row, i); i < end; ++i, at += width) out[at] = order[i];
  });
}

inline void Argsort(Context& context, Rows input, DType dtype, bool descending, int32_t* out) {
  CheckPlacesFit(input.splits);
  VisitKeys(input.data, dtype, [&](auto keys) {
    SortColumns(context, input, keys, descending, input.splits.longest, out);
  });
}

inline void TopK(Context& context, Rows input, DType dtype, int64_t k, Result& result) {
  CheckPlacesFit(input.splits);
  int32_t* order = context.Scratch<int32_t>(input.splits.items * input.width);
  VisitKeys(input.data, dtype,
            [&](auto keys) { SortColumns(context, input, keys, true, k, order); });
  const std::vector<int64_t> host_bounds = {0, k};
  const int64_t* bounds = Upload(context, host_bounds);
  Slice(context, {order, input.splits, input.width}, {bounds, false}, {bounds + 1, false},
        sizeof(int32_t), result);
}

// Writes each item's place in its row, and whether it is the first of its kind there.
template <class Keys>
void MarkFirsts(Context& context, const Rows& input, Keys keys, int32_t* places,
                uint8_t* is_first) {
  const Splits rows = input.splits;
  const int64_t width = rows.items > 0 ? input.width : 0;
  const ColumnSorter<Keys> sorter = MakeSorter(context, input, keys, false);
#ifdef RX_VECTOR_BYTES
  if (Keys::kExact && width == 1) {
    sorter.MakeKeys(context, 0);
    return MarkFirstKeys(context, rows, sorter.keys, places, is_first);
  }
#endif
  // A stable sort by all columns puts each item's first occurrence ahead of its equals.
  int32_t* order = context.Scratch<int32_t>(rows.items);
  if (width == 0)
    ForEachItem(context, rows, [=] RX_HD(int64_t row, int64_t i) { order[i] = i - rows[row]; });
  for (int64_t column = 0; column < width; ++column) {
    // The passes take turns between the two arrays, and end in `order`.
    const bool ends_in_order = (width - column) % 2 == 1;
    const int32_t* before = column == 0 ? nullptr : ends_in_order ? places : order;
    sorter.Sort(context, column, before, rows.longest, ends_in_order ? order : places);
  }
  ForEachItem(context, rows, [=] RX_HD(int64_t row, int64_t i) {
    const int64_t start = rows[row], item = start + order[i];
    const int64_t previous = start + order[Most(i - 1, start)];
    int64_t column = 0;
    while (column < width && keys.Equal(item * width + column, previous * width + column)) ++column;
    is_first[item] = (i == start) | (column < width);
    places[i] = static_cast<int32_t>(i - start);
  });
}

inline void Unique(Context& context, Rows input, DType dtype, Result& result) {
  CheckPlacesFit(input.splits);
  int32_t* places = context.Scratch<int32_t>(input.splits.items);
  uint8_t* is_first = context.Scratch<uint8_t>(input.splits.items);
  VisitKeys(input.data, dtype,
            [&](auto keys) { MarkFirsts(context, input, keys, places, is_first); });
  Mask(context, {places, input.splits, 1}, is_first, sizeof(int32_t), result);
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_SORT_H_
