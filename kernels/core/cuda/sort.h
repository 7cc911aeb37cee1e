// The GPU's segmented sort, in three tiers of one batch.
//
// In a short row, each item counts those that go before it. A longer row is sorted by one block in
// shared memory. The longest rows are gathered, and go through CUB together.
#ifndef KERNELS_CORE_CUDA_SORT_H_
#define KERNELS_CORE_CUDA_SORT_H_

#include <cstdint>
#include <type_traits>

#include "kernels/core/cuda/check.h"
#include "kernels/core/cuda/loops.h"
#include "kernels/core/cuda/radix.h"
#include "kernels/core/cuda/scan.h"

RX_BEGIN_TARGET

constexpr int kLongestRanked = 128;
constexpr int kLongestInBlock = 4096;

// Unsigned keys in the order wanted.
template <class Keys>
struct OrderBits {
  using Bits = std::make_unsigned_t<typename Keys::Key>;
  Keys key_of;
  Bits flip;

  __device__ Bits operator()(int64_t item) const { return Bits(key_of(item)) ^ flip; }
};

// The rows that are too long to be ranked, in no order.
struct SortQueues {
  enum Count { kBlockRows, kLongRows, kCandidates, kCounts };
  int64_t* counts;
  int64_t *block_rows, *long_rows;
  // How many items of each stretch of kLongestInBlock can be among those wanted.
  int64_t kept;

  RX_HD int64_t Candidates(int64_t length) const {
    return length / kLongestInBlock * kept + Min<int64_t>(length % kLongestInBlock, kept);
  }

  __device__ void Add(int64_t row, int64_t length) const {
    if (length <= kLongestInBlock) {
      block_rows[AtomicAdd(counts + kBlockRows, 1)] = row;
    } else {
      long_rows[AtomicAdd(counts + kLongRows, 1)] = row;
      AtomicAdd(counts + kCandidates, Candidates(length));
    }
  }
};

// A block takes consecutive items. It holds their keys, and all others of their short rows.
template <class Order>
struct RankShortRows {
  RowFinder row_of;
  Order order;
  SortQueues queues;
  int32_t* out;

  __device__ void operator()() const {
    constexpr int kHeld = kBlockThreads + 2 * kLongestRanked;
    __shared__ typename Order::Bits keys[kHeld];
    const Splits& rows = row_of.rows;
    const int64_t first_held = int64_t{blockIdx.x} * kBlockThreads - kLongestRanked;
    for (int i = threadIdx.x; i < kHeld; i += kBlockThreads) {
      if (first_held + i >= 0 && first_held + i < rows.items) keys[i] = order(first_held + i);
    }
    __syncthreads();
    const int mine = kLongestRanked + threadIdx.x;
    if (first_held + mine >= rows.items) return;
    const int64_t row = row_of(first_held + mine), length = rows.Length(row);
    const int64_t start = rows[row];
    if (length > kLongestRanked) {
      if (start == first_held + mine) queues.Add(row, length);
      return;
    }
    const int begin = start - first_held, end = begin + length;
    const auto key = keys[mine];
    int rank = 0;
    for (int i = begin; i < end; ++i) rank += i < mine ? keys[i] <= key : keys[i] < key;
    out[start + rank] = mine - begin;
  }
};

// Sorts up to kLongestInBlock items with a bitonic network, and calls emit(rank, index, key) for
// the first `wanted`. Runs are merged only until they are that long. After that, each merge keeps
// the smaller half, and so has half as much to do as the one before.
template <class Order, class Emit>
__device__ void SortInBlock(const Order& order, int64_t start, int count, int wanted,
                            const Emit& emit) {
  __shared__ typename Order::Bits keys[kLongestInBlock];
  __shared__ uint16_t indices[kLongestInBlock];
  // Items past the end count as largest, so they never move.
  const auto order_pair = [&](int low, int high) {
    if (high >= count) return;
    const auto a = keys[low], b = keys[high];
    const uint16_t i = indices[low], j = indices[high];
    if (a < b || (a == b && i < j)) return;
    keys[low] = b, keys[high] = a;
    indices[low] = j, indices[high] = i;
  };
  for (int i = threadIdx.x; i < count; i += kBlockThreads)
    keys[i] = order(start + i), indices[i] = i;
  __syncthreads();
  int run = 1;
  for (int apart = 1; apart < count; apart *= 2) {
    // Sorted runs start `apart` items apart. Each pair of them has `run` comparisons in a step.
    const int run_bits = __ffs(run) - 1, comparisons = (count + 2 * apart - 1) / (2 * apart) * run;
    for (int c = threadIdx.x; c < comparisons; c += kBlockThreads) {
      const int first = (c >> run_bits) * 2 * apart, i = c & (run - 1);
      order_pair(first + i, first + apart + run - 1 - i);
    }
    __syncthreads();
    const bool keeps_both = run < wanted;
    for (int step = run / 2; step > 0; step /= 2) {
      for (int c = threadIdx.x; c < comparisons; c += kBlockThreads) {
        const int i = c & (run - 1), low = 2 * i - (i & (step - 1));
        const int first = (c >> run_bits) * 2 * apart;
        if (keeps_both || low < run) order_pair(first + low, first + low + step);
      }
      __syncthreads();
    }
    if (keeps_both) run *= 2;
  }
  // A thread reads only places that it will itself fill in the next call, so no barrier follows.
  for (int i = threadIdx.x; i < Min(count, wanted); i += kBlockThreads) {
    emit(i, indices[i], keys[i]);
  }
}

template <class Order>
void SortLongRows(Context& context, Splits rows, Order order, SortQueues queues, int64_t count,
                  int64_t candidates, int64_t wanted, int32_t* out) {
  using Bits = typename Order::Bits;
  const int64_t* long_rows = queues.long_rows;
  int64_t* splits = context.Scratch<int64_t>(count + 1);
  PrefixSum(
      context, count,
      [=] __device__(int64_t i) { return queues.Candidates(rows.Length(long_rows[i])); }, splits);
  const Splits gathered{splits, count, candidates, candidates};
  Pairs<Bits> pairs(context, candidates);
  Bits* keys = pairs.keys;
  // Each holds the row's number among the long ones, and below that the item's index in the row.
  int64_t* sources = pairs.values;
  if (queues.kept == kLongestInBlock) {
    ForEachItem(context, gathered, [=] __device__(int64_t i, int64_t at) {
      keys[at] = order(rows[long_rows[i]] + at - splits[i]);
      sources[at] = i << 32 | (at - splits[i]);
    });
  } else {
    int64_t* stretches = context.Scratch<int64_t>(count + 1);
    PrefixSum(
        context, count,
        [=] __device__(int64_t i) { return DivideUp(rows.Length(long_rows[i]), kLongestInBlock); },
        stretches);
    LaunchBlocks(context, BlocksForQueue(rows.items / kLongestInBlock + count), [=] __device__() {
      for (int64_t stretch = blockIdx.x; stretch < stretches[count]; stretch += gridDim.x) {
        const int64_t i = Splits{stretches, count}.RowOf(stretch), number = stretch - stretches[i];
        const int64_t skipped = number * kLongestInBlock, at = splits[i] + number * queues.kept;
        const int size = Min<int64_t>(rows.Length(long_rows[i]) - skipped, kLongestInBlock);
        SortInBlock(order, rows[long_rows[i]] + skipped, size, queues.kept,
                    [&](int rank, int index, Bits key) {
                      keys[at + rank] = key;
                      sources[at + rank] = i << 32 | (skipped + index);
                    });
      }
    });
  }
  SortByLowBits(context, pairs, 8 * sizeof(Bits));
  if (count > 1) {
    keys = pairs.keys, sources = pairs.values;
    Launch(context, candidates, [=] __device__(int64_t at) { keys[at] = sources[at] >> 32; });
    SortByLowBits(context, pairs, BitsBelow(count));
  }
  sources = pairs.values;
  Launch(context, candidates, [=] __device__(int64_t at) {
    const int64_t i = sources[at] >> 32, rank = at - splits[i];
    if (rank < wanted) out[rows[long_rows[i]] + rank] = static_cast<int32_t>(sources[at]);
  });
}

template <class Keys>
void SortRows(Context& context, const Splits& splits, Keys key_of, bool descending, int64_t wanted,
              int32_t* out) {
  using Bits = typename OrderBits<Keys>::Bits;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  if (wanted == 0) return;
  const ScratchScope scope(context);
  const Splits rows = splits;
  const OrderBits<Keys> order{key_of, descending ? ~kSign : kSign};
  const int64_t most_block_rows = rows.longest > kLongestRanked ? rows.items / kLongestRanked : 0;
  const int kept = wanted <= kLongestInBlock / 4 ? wanted : kLongestInBlock;
  const SortQueues queues{context.Scratch<int64_t>(SortQueues::kCounts),
                          context.Scratch<int64_t>(most_block_rows),
                          context.Scratch<int64_t>(rows.items / kLongestInBlock), kept};
  if (most_block_rows > 0)
    FillBytes(context, queues.counts, 0, SortQueues::kCounts * sizeof(int64_t));
  LaunchBlocks(context, DivideUp(rows.items, kBlockThreads),
               RankShortRows<OrderBits<Keys>>{IndexRows(context, rows, 1), order, queues, out});
  LaunchBlocks(context, BlocksForQueue(most_block_rows), [=] __device__() {
    for (int64_t i = blockIdx.x; i < queues.counts[SortQueues::kBlockRows]; i += gridDim.x) {
      const int64_t row = queues.block_rows[i], start = rows[row];
      SortInBlock(order, start, rows.Length(row), kept,
                  [&](int rank, int index, Bits) { out[start + rank] = index; });
    }
  });
  if (rows.longest <= kLongestInBlock) return;
  const LaterValue long_rows =
      FetchLater(context, [=] __device__() { return queues.counts[SortQueues::kLongRows]; });
  const LaterValue candidates =
      FetchLater(context, [=] __device__() { return queues.counts[SortQueues::kCandidates]; });
  const int64_t count = long_rows.Get(context);
  if (count > 0)
    SortLongRows(context, rows, order, queues, count, candidates.Get(context), wanted, out);
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_SORT_H_
