// Gives each row a team that suits its length, with no help from the host.
//
// A first kernel's warps look at a few rows each. They run the short ones on single lanes, teams of
// eight or the whole warp, and put the others on a queue in device memory, cut into chunks. Blocks
// then work through the queue. Items wider than a warp are taken 32 columns at a time.
#ifndef KERNELS_CORE_CUDA_SCHEDULE_H_
#define KERNELS_CORE_CUDA_SCHEDULE_H_

#include <cstdint>

#include "kernels/core/cuda/team.h"
#include "kernels/core/splits.h"

RX_BEGIN_TARGET

// One column of the items `begin` to `end` of a row. A lane past the last column is idle: it takes
// part in what its team does, and touches no memory.
struct Span {
  int64_t row, row_start, row_length, begin, end, column;
  bool idle;
};

// A span on the queue. A row's chunks have consecutive slots, by which their totals are kept.
struct Chunk {
  Span span;
  int64_t slot, first_slot, count;
};

struct Schedule {
  // No thread takes more items of a row than this, except where a warp has only one or two ranks.
  static constexpr int64_t kItemsPerThread = 64;
  struct Entry {
    int64_t row, first_slot;
  };

  Splits rows;
  int64_t width, column_blocks;
  int columns;
  int64_t longest_for_warp, chunk_items, capacity = 0;
  int64_t* queued = nullptr;
  Entry* queue = nullptr;

  Schedule(Context& context, const Splits& rows, int64_t width) : rows(rows), width(width) {
    for (columns = 1; columns < Min<int64_t>(width, kWarpLanes);) columns *= 2;
    column_blocks = DivideUp(width, columns);
    longest_for_warp = kItemsPerThread * Max(kWarpLanes / columns, 2);
    chunk_items = kItemsPerThread * kBlockThreads / columns;
    if (rows.longest <= longest_for_warp) return;
    capacity = Min(rows.rows, rows.items / longest_for_warp) + rows.items / chunk_items;
    queued = context.Scratch<int64_t>(1);
    queue = context.Scratch<Entry>(capacity);
    FillBytes(context, queued, 0, sizeof(*queued));
  }

  bool MayCutRows() const { return rows.longest > chunk_items; }

  __device__ Span SpanOf(int64_t row, int64_t column_block) const {
    const int64_t start = rows[row], end = rows[row + 1];
    const int64_t column = column_block * columns + (threadIdx.x & (columns - 1));
    return {row, start, end - start, start, end, column, column >= width};
  }
};

// A cell is one block of columns of one row.
template <class Job>
struct ShortRows {
  Schedule schedule;
  int cells_per_warp;
  Job job;

  __device__ int64_t RowOf(int64_t cell) const {
    return schedule.column_blocks == 1 ? cell : cell / schedule.column_blocks;
  }

  __device__ void operator()() const {
    const int64_t first = (int64_t{blockIdx.x} * kBlockWarps + BlockTeam::Warp()) * cells_per_warp;
    const bool has_cell =
        Lane() < cells_per_warp && first + Lane() < schedule.rows.rows * schedule.column_blocks;
    const int64_t length = has_cell ? schedule.rows.Length(RowOf(first + Lane())) : -1;
    const int ranks = kWarpLanes / schedule.columns;
    int64_t done = -1;
    for (int depth = 1;; depth = Min(8 * depth, ranks)) {
      const int64_t longest = depth == ranks ? schedule.longest_for_warp : depth == 1 ? 8 : 128;
      RunCells(first, __ballot_sync(~0u, length > done && length <= longest), depth);
      done = longest;
      if (depth == ranks) break;
    }
    if (schedule.queue) QueueCells(first, __ballot_sync(~0u, length > done));
  }

  // The warp's teams take the cells whose bits are set, in turn.
  __device__ void RunCells(int64_t first, unsigned cells, int depth) const {
    const WarpTeam team(schedule.columns, depth);
    const int size_bits = __ffs(schedule.columns * depth) - 1;
    const bool has_gaps = cells & (cells + 1);
    for (int turn = Lane() >> size_bits; turn < __popc(cells); turn += kWarpLanes >> size_bits) {
      const int64_t cell = first + (has_gaps ? FindBit(cells, turn) : turn), row = RowOf(cell);
      job(team, schedule.SpanOf(row, cell - row * schedule.column_blocks));
    }
  }

  __device__ void QueueCells(int64_t first, unsigned cells) const {
    for (; cells != 0; cells &= cells - 1) {
      const int64_t cell = first + __ffs(cells) - 1, row = RowOf(cell);
      if (cell != row * schedule.column_blocks) continue;
      const int64_t chunks = DivideUp(schedule.rows.Length(row), schedule.chunk_items);
      const int64_t slot =
          __shfl_sync(~0u, Lane() == 0 ? AtomicAdd(schedule.queued, chunks) : 0, 0);
      for (int64_t i = Lane(); i < chunks; i += kWarpLanes) schedule.queue[slot + i] = {row, slot};
    }
  }
};

// Runs job(team, span) on the whole of each short row, and queues the other rows.
template <class Job>
void RunShortRows(Context& context, const Schedule& schedule, const Job& job) {
  // A warp takes about as many rows as its teams can run at once.
  const int64_t mean = schedule.rows.items / schedule.rows.rows;
  const int cells_per_warp = Max((mean <= 8 ? 32 : mean <= 128 ? 4 : 1) / schedule.columns, 1);
  const int64_t warps = DivideUp(schedule.rows.rows * schedule.column_blocks, cells_per_warp);
  LaunchBlocks(context, DivideUp(warps, kBlockWarps),
               ShortRows<Job>{schedule, cells_per_warp, job});
}

template <class Job>
struct QueuedChunks {
  Schedule schedule;
  Job job;

  __device__ void operator()() const {
    const BlockTeam team(schedule.columns);
    const int64_t tasks = *schedule.queued * schedule.column_blocks;
    for (int64_t task = blockIdx.x; task < tasks; task += gridDim.x) {
      const int64_t slot = task / schedule.column_blocks;
      const Schedule::Entry entry = schedule.queue[slot];
      Span span = schedule.SpanOf(entry.row, task - slot * schedule.column_blocks);
      span.begin += (slot - entry.first_slot) * schedule.chunk_items;
      span.end = Min(span.end, span.begin + schedule.chunk_items);
      job(team,
          Chunk{span, slot, entry.first_slot, DivideUp(span.row_length, schedule.chunk_items)});
    }
  }
};

// Runs job(team, chunk) on each chunk of the queue.
template <class Job>
void RunChunks(Context& context, const Schedule& schedule, const Job& job) {
  LaunchBlocks(context, BlocksForQueue(schedule.capacity * schedule.column_blocks),
               QueuedChunks<Job>{schedule, job});
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_SCHEDULE_H_
