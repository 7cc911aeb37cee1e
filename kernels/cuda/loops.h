// The loops of kernels/core/cpu/loops.h for a GPU. Threads are dealt to elements, not to rows.
#ifndef KERNELS_CUDA_LOOPS_H_
#define KERNELS_CUDA_LOOPS_H_

#include <thrust/scan.h>

#include "kernels/cuda/launch.h"

namespace ragged_ext::RX_TARGET {

// One thread reduces a chunk, so chunks are short and a long row has many levels of them.
constexpr int kAlongChunkBits = 5;
constexpr int kAcrossChunkBits = 5;

struct TablePart {
  uint64_t words[64];
};

// Tables travel as kernel arguments, since a copy from pageable memory may wait for the stream.
template <class T>
const T* Upload(Context& context, const std::vector<T>& table) {
  const int64_t bytes = table.size() * sizeof(T), parts = DivideUp(bytes, sizeof(TablePart));
  TablePart* copy = context.Scratch<TablePart>(parts);
  for (int64_t i = 0; i < parts; ++i) {
    TablePart part{};
    const int64_t done = i * sizeof(part);
    std::memcpy(&part, reinterpret_cast<const char*>(table.data()) + done,
                Least<int64_t>(sizeof(part), bytes - done));
    Launch(context, 1, [=] RX_HD(int64_t) { memcpy(copy + i, &part, sizeof(part)); });
  }
  return reinterpret_cast<const T*>(copy);
}

template <class Body>
void ForEach(Context& context, int64_t count, const Body& body, int64_t /*work*/ = 0) {
  Launch(context, count, body);
}

template <class Value>
int64_t Largest(Context& context, int64_t count, Value value) {
  if (count <= 0) return INT64_MIN;
  int64_t* largest = context.Scratch<int64_t>(1);
  Launch(context, 1, [=] RX_HD(int64_t) { *largest = INT64_MIN; });
  const int64_t threads = Least<int64_t>(count, 1 << 17);
  Launch(context, threads, [=] RX_HD(int64_t thread) {
    int64_t found = INT64_MIN;
    for (int64_t i = thread; i < count; i += threads) found = Most<int64_t>(found, value(i));
    RaiseAtomically(largest, found);
  });
  return CopyToHost(context, largest);
}

template <class Length>
void Accumulate(Context& context, int64_t rows, Length length, int64_t* splits) {
  Launch(context, rows + 1, [=] RX_HD(int64_t i) { splits[i] = i > 0 ? length(i - 1) : 0; });
  thrust::inclusive_scan(ThrustPolicy(context), splits, splits + rows + 1, splits);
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
    tile_rows[tile] = rows.RowOf(Least((tile << RowFinder::kTileBits) / width, rows.items - 1));
  });
  return {rows, width, tile_rows};
}

template <class Body>
void ForEachRun(Context& context, const Splits& rows, int64_t width, Body body) {
  if (rows.items == 0 || width == 0) return;
  const RowFinder row_of = IndexRows(context, rows, width);
  Launch(context, rows.items * width, [=] RX_HD(int64_t i) { body(row_of(i), i, i + 1); });
}

template <class Body>
void ForEachItem(Context& context, const Splits& rows, Body body) {
  ForEachRun(context, rows, 1, [=] RX_HD(int64_t row, int64_t item, int64_t) { body(row, item); });
}

template <class Body>
void ForEachRunAdding(Context& context, const Splits& rows, int64_t width, const Body& body) {
  ForEachRun(context, rows, width, body);
}

template <class Body>
void ForEachCell(Context& context, const Splits& rows, int64_t width, int64_t /*block*/, Body body,
                 int64_t /*element_work*/ = 0) {
  Launch(context, rows.rows * width, [=] RX_HD(int64_t i) {
    const int64_t row = width == 1 ? i : i / width;
    body(row, i - row * width, 1);
  });
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CUDA_LOOPS_H_
