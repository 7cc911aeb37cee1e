// The GPU's plain loops. Threads are dealt to elements, not to rows.
#ifndef KERNELS_CORE_CUDA_LOOPS_H_
#define KERNELS_CORE_CUDA_LOOPS_H_

#include <cstdint>
#include <cstring>
#include <vector>

#include "kernels/core/common/block.h"
#include "kernels/core/cuda/launch.h"
#include "kernels/core/splits.h"

RX_BEGIN_TARGET

struct TablePart {
  uint64_t words[kBlockThreads];
};

// Tables travel as kernel arguments, since a copy from pageable memory may wait for the stream.
template <class T>
const T* Upload(Context& context, const std::vector<T>& table) {
  const int64_t bytes = table.size() * sizeof(T), words = DivideUp(bytes, 8);
  uint64_t* copy = context.Scratch<uint64_t>(words);
  for (int64_t done = 0; done < words; done += kBlockThreads) {
    TablePart part{};
    std::memcpy(&part, reinterpret_cast<const char*>(table.data()) + 8 * done,
                Min<int64_t>(sizeof(part), bytes - 8 * done));
    Launch(context, Min<int64_t>(kBlockThreads, words - done),
           [=] __device__(int64_t i) { copy[done + i] = part.words[i]; });
  }
  return reinterpret_cast<const T*>(copy);
}

template <class Body>
void ForEach(Context& context, int64_t count, const Body& body, int64_t /*work*/ = 0) {
  Launch(context, count, body);
}

// Finds the row of a flat element. A first pass searches all rows once for each tile of elements,
// which leaves each thread only the few rows of its own tile.
struct RowFinder {
  static constexpr int kTileBits = 8;
  Splits rows;
  int64_t width;
  const int64_t* tile_rows;

  RX_HD int64_t operator()(int64_t element) const {
    const int64_t item = width == 1 ? element : element / width;
    if (!rows.data) return rows.RowOf(item);
    const int64_t tile = element >> kTileBits;
    return rows.RowOf(item, tile_rows[tile], tile_rows[tile + 1]);
  }
};

inline RowFinder IndexRows(Context& context, Splits rows, int64_t width) {
  if (!rows.data) return {rows, width, nullptr};
  const int64_t tiles = ((rows.items * width - 1) >> RowFinder::kTileBits) + 1;
  int64_t* tile_rows = context.Scratch<int64_t>(tiles + 1);
  Launch(context, tiles + 1, [=] RX_HD(int64_t tile) {
    tile_rows[tile] = rows.RowOf(Min((tile << RowFinder::kTileBits) / width, rows.items - 1));
  });
  return {rows, width, tile_rows};
}

template <class Body>
void ForEachRun(Context& context, const Splits& rows, int64_t width, Body body,
                int64_t /*work*/ = 0) {
  if (rows.items == 0 || width == 0) return;
  const ScratchScope scope(context);
  const RowFinder row_of = IndexRows(context, rows, width);
  Launch(context, rows.items * width, [=] __device__(int64_t i) { body(row_of(i), i, i + 1); });
}

template <class Body>
void ForEachItem(Context& context, const Splits& rows, Body body) {
  ForEachRun(context, rows, 1,
             [=] __device__(int64_t row, int64_t item, int64_t) { body(row, item); });
}

template <class T, int kNumbers, class OfRow, class Body>
struct BlockOfOne {
  OfRow of_row;
  Body body;

  __device__ void operator()(int64_t row, int64_t item, int64_t) const {
    ItemBlock<T, kNumbers> block;
    for (int k = 0; k < kNumbers; ++k) block.of_row[k][0] = of_row(row, k);
    block.first = item, block.count = 1;
    body(block);
  }
};

template <class T, int kNumbers = 1, class OfRow, class Body>
void ForEachItemBlock(Context& context, const Splits& rows, OfRow of_row, Body body,
                      int64_t /*work*/ = 0) {
  ForEachRun(context, rows, 1, BlockOfOne<T, kNumbers, OfRow, Body>{of_row, body});
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_LOOPS_H_
