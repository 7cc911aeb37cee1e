// The GPU's interval copy. Each thread gathers 16 aligned bytes of output in registers, from
// however many rows and pieces they span, and stores them at once.
#ifndef KERNELS_CORE_CUDA_COPY_H_
#define KERNELS_CORE_CUDA_COPY_H_

#include <cstdint>

#include "kernels/core/common/plan.h"
#include "kernels/core/cuda/loops.h"

RX_BEGIN_TARGET

// Every thread walks its row's plan from the start, so a plan must not list many pieces.
constexpr size_t kMaxPiecesInPlan = 8;

template <class Unit>
struct alignas(16) Block {
  static constexpr int kUnits = 16 / sizeof(Unit);
  Unit units[kUnits];
};

template <class UnitType>
struct BlockWriter {
  using Unit = UnitType;
  static constexpr int kUnits = Block<Unit>::kUnits;
  Block<Unit> block;
  int filled;

  // Every slot is tested in turn, because indexing by a variable would move them out of registers.
  template <class UnitOf>
  RX_HD void Put(int count, const UnitOf& unit_of) {
    RX_UNROLL
    for (int slot = 0; slot < kUnits; ++slot) {
      if (slot >= filled && slot < filled + count) block.units[slot] = unit_of(slot - filled);
    }
    filled += count;
  }

  RX_HD void Copy(const Unit* source, int count) {
    if (count == kUnits && reinterpret_cast<uintptr_t>(source) % 16 == 0) {
      block = *reinterpret_cast<const Block<Unit>*>(source);
      filled = kUnits;
    } else {
      Put(count, [&](int i) { return source[i]; });
    }
  }

  RX_HD void Fill(Unit unit, int count) {
    Put(count, [&](int) { return unit; });
  }

  RX_HD void Repeat(const Unit* source, int period, int times) {
    Put(period * times, [&](int i) { return source[i % period]; });
  }

  template <class SourceOf>
  RX_HD void Gather(int64_t count, int64_t /*width, always 1*/, const SourceOf& source_of) {
    for (int64_t i = 0; i < count; ++i) Fill(*source_of(i), 1);
  }
};

template <class Unit, class Plan>
struct CopyBlock {
  static constexpr int kUnits = Block<Unit>::kUnits;
  Plan plan;
  RowFinder row_of;
  Unit* out;
  int64_t total;
  int skew;  // How many units `out` is past an aligned address.

  RX_HD void operator()(int64_t thread) const {
    const Splits& rows = row_of.rows;
    const int64_t width = row_of.width;
    const int64_t begin = Max<int64_t>(thread * kUnits - skew, 0);
    const int count = Min(thread * kUnits - skew + kUnits, total) - begin;
    BlockWriter<Unit> writer{};
    for (int64_t row = row_of(begin);;) {
      Window<BlockWriter<Unit>> window(writer, rows[row] * width - begin, count);
      plan(row, window);
      if (writer.filled == count) break;
      // Empty rows may be many, so they are searched past and not walked.
      if (rows.Length(++row) == 0) row = row_of(begin + writer.filled);
    }
    if (count == kUnits) {
      *reinterpret_cast<Block<Unit>*>(out + begin) = writer.block;
      return;
    }
    RX_UNROLL
    for (int slot = 0; slot < kUnits; ++slot) {
      if (slot < count) out[begin + slot] = writer.block.units[slot];
    }
  }
};

template <class Unit, class Plan>
void CopyUnits(Context& context, const Splits& rows, int64_t width, const Plan& plan, Unit* out) {
  const int64_t total = rows.items * width;
  if (total == 0) return;
  const ScratchScope scope(context);
  const int skew = reinterpret_cast<uintptr_t>(out) % 16 / sizeof(Unit);
  Launch(context, DivideUp(total + skew, Block<Unit>::kUnits),
         CopyBlock<Unit, Plan>{plan, IndexRows(context, rows, width), out, total, skew});
}

RX_END_TARGET

#endif  // KERNELS_CORE_CUDA_COPY_H_
