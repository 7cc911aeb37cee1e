// Deals out short rows a batch at a time, with their keys in the cache. Rows of like length are
// then taken together, so that no branch depends on one row's length.
#ifndef KERNELS_CORE_CPU_BATCH_H_
#define KERNELS_CORE_CPU_BATCH_H_

#include <array>
#include <cstdint>
#include <memory>

#include "kernels/core/common/lanes.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

// Writes the keys of `count` items from `first` on.
template <class Key>
using MakeKeys = BodyRef<int64_t /*first*/, int64_t /*count*/, Key* /*out*/>;

template <class KeyOf>
auto KeysFrom(KeyOf key_of) {
  return [key_of](int64_t first, int64_t count, decltype(key_of(0))* __restrict out) {
    const KeyOf local = key_of;
    for (int64_t i = 0; i < count; ++i) out[i] = local(first + i);
  };
}

template <class Key>
struct RowBatch {
  static constexpr int kRows = 64, kItems = 4096;

  // A row's keys may be read as whole vectors, whose other lanes mean nothing.
  alignas(64) Key keys[kItems + 128];
  int32_t starts[kRows + 1];
  uint8_t lengths[kRows];  // At most 255.
  int64_t first_item;

  // A bit for each row that is longer than `shortest` and no longer than `longest`.
  uint64_t Between(uint8_t shortest, uint8_t longest) const {
    uint8_t chosen[kRows];
    for (int i = 0; i < kRows; ++i) chosen[i] = (lengths[i] > shortest) & (lengths[i] <= longest);
    return PackBits(chosen, kRows);
  }

  // Calls visit(keys, count, first item) on those rows.
  template <class Visit>
  [[gnu::always_inline]] void ForEach(int shortest, int longest, const Visit& visit) const {
    const int64_t first = first_item;
    for (uint64_t left = Between(shortest, longest); left != 0; left &= left - 1) {
      const int i = __builtin_ctzll(left);
      visit(keys + starts[i], int{lengths[i]}, first + starts[i]);
    }
  }
};

// Calls on_batch for batches that hold all rows of up to `longest` items, and on_long for each
// other.
template <class Key>
[[gnu::noinline]] void VisitBatches(Splits rows, int64_t row, int64_t end, MakeKeys<Key> make_keys,
                                    int longest, BodyRef<const RowBatch<Key>&> on_batch,
                                    BodyRef<int64_t> on_long) {
  using Batch = RowBatch<Key>;
  Batch batch;
  for (int count; row < end; row += count) {
    const int64_t first = rows[row];
    count = Min<int64_t>(Batch::kRows, end - row);
    while (count > 1 && rows[row + count] - first > Batch::kItems) count /= 2;
    const int64_t items = rows[row + count] - first;
    if (items > Batch::kItems) {
      on_long(row);
      continue;
    }
    batch.first_item = first;
    for (int i = 0; i <= count; ++i) batch.starts[i] = rows[row + i] - first;
    for (int i = count; i < Batch::kRows; ++i) batch.starts[i + 1] = items;
    for (int i = 0; i < Batch::kRows; ++i)
      batch.lengths[i] = Min(batch.starts[i + 1] - batch.starts[i], 255);
    make_keys(first, items, batch.keys);
    on_batch(batch);
    for (uint64_t left = batch.Between(longest, 255); left != 0; left &= left - 1)
      on_long(row + __builtin_ctzll(left));
  }
}

// Calls visit(first item, length) for each row that is longer than `length`, without a look at all.
inline void ForEachLongerRow(const Splits& rows, int64_t length, BodyRef<int64_t, int64_t> visit) {
  for (int64_t item = 0; rows.longest > length && item < rows.items; item += length) {
    const int64_t row = rows.RowOf(item);
    if (rows.Length(row) > length && item - rows[row] < length) visit(rows[row], rows.Length(row));
  }
}

// A thread's memory for one long row after another, which so stays in its cache.
class Reused {
 public:
  template <class T>
  T* Get(int64_t count) {
    const int64_t words = DivideUp(count * sizeof(T), 8);
    if (words > words_) memory_.reset(new int64_t[words_ = Max(words, 2 * words_)]);
    return reinterpret_cast<T*>(memory_.get());
  }

 private:
  std::unique_ptr<int64_t[]> memory_;
  int64_t words_ = 0;
};

// A row of up to four keys has six pairs. A bit for each says whether holds(earlier, later).
template <class Key, class Holds>
[[gnu::always_inline]] inline int ComparePairs(const Key* keys, int count, Holds holds) {
  const int bits = holds(keys[0], keys[1]) | holds(keys[0], keys[2]) << 1 |
                   holds(keys[1], keys[2]) << 2 | holds(keys[0], keys[3]) << 3 |
                   holds(keys[1], keys[3]) << 4 | holds(keys[2], keys[3]) << 5;
  return bits & (0x3f'07'01'00'00 >> 8 * count);
}

constexpr bool PairHolds(int bits, int earlier, int later) {
  return bits >> (later * (later - 1) / 2 + earlier) & 1;
}

// Four results for each value of ComparePairs.
using PairTable = std::array<std::array<int32_t, 4>, 64>;

RX_END_TARGET

#endif  // KERNELS_CORE_CPU_BATCH_H_
