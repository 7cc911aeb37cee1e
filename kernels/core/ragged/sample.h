// Random orders and draws. Each random number follows from the seed and its own index alone, so
// results depend on neither the threads nor the device.
#ifndef KERNELS_CORE_RAGGED_SAMPLE_H_
#define KERNELS_CORE_RAGGED_SAMPLE_H_

#include <cstdint>

#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/ragged/sort.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

inline void CheckSeed(const Dims& seed) { MergeDims(seed, "seed", {2}, "a pair"); }

// The generator SplitMix64, which can jump to any place in its stream.
class RandomWords {
 public:
  RandomWords(uint64_t seed, uint64_t second_seed) : start_(Mix(Mix(seed + kStep) + second_seed)) {}

  RX_HD uint64_t operator()(uint64_t index) const { return Mix(start_ + (index + 1) * kStep); }

 private:
  static constexpr uint64_t kStep = 0x9E3779B97F4A7C15;

  RX_HD static uint64_t Mix(uint64_t word) {
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    return word ^ word >> 31;
  }

  uint64_t start_;
};

struct SampleJob {
  Indices excluded;  // Sorted within each row.
  Splits rows;
  int64_t count, limit;
  RandomWords random;
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

// The words of one stream are all different, so sorting by them has no tie to break.
inline void RandomOrder(Context& context, Splits rows, RandomWords random, int32_t* out) {
  uint64_t* keys = context.Scratch<uint64_t>(rows.items);
  ForEach(context, rows.items, [=] RX_HD(int64_t i) { keys[i] = random(i); }, 16);
  core::Argsort(context, Rows{keys, rows}, DType::kInt64, false, out);
}

// Draws which of the allowed ids to take, and then counts the excluded ones below that one.
inline void SampleExcluding(Context& context, SampleJob job, const Allocate& allocate) {
  const Splits rows = job.rows;
  const Indices ids = job.excluded;
  int64_t* before = context.Scratch<int64_t>(rows.items + 1);
  int64_t* counts = before + 1;
  ForEachItem(context, rows, [=] RX_HD(int64_t row, int64_t i) {
    counts[i] = (uint64_t(ids[i]) < uint64_t(job.limit)) &
                ((i == rows[row]) | (ids[i] != ids[Max<int64_t>(i - 1, 0)]));
  });
  PrefixSum(context, rows.items, [=] RX_HD(int64_t i) { return counts[i]; }, before);
  // For each distinct excluded id, the number of allowed ids below it.
  int64_t* allowed_below = context.Scratch<int64_t>(rows.items + 1);
  ForEachItem(context, rows, [=] RX_HD(int64_t row, int64_t i) {
    if (before[i + 1] > before[i])
      allowed_below[before[i]] = ids[i] - (before[i] - before[rows[row]]);
  });
  const auto leaves_none = [=] RX_HD(int64_t row) {
    return before[rows[row + 1]] - before[rows[row]] >= job.limit;
  };
  RefuseAny(context, rows.rows, leaves_none, [limit = job.limit](int64_t row) {
    Fail("row ", row, " leaves no id below maxval, ", limit);
  });
  void* out = allocate();
  ForEachRun(
      context, Splits::Uniform(rows.rows, job.count), 1,
      [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
        const int64_t start = before[rows[row]], excluded = before[rows[row + 1]] - start;
        for (int64_t i = begin; i < end; ++i) {
          const int64_t drawn = __uint128_t{job.random(i)} * uint64_t(job.limit - excluded) >> 64;
          int64_t first = start, left = excluded;
          for (; left > 1; left -= left / 2)
            first += -int64_t{allowed_below[first + left / 2 - 1] <= drawn} & left / 2;
          const int64_t id = drawn + first - start + (left > 0 && allowed_below[first] <= drawn);
          ids.wide ? void(static_cast<int64_t*>(out)[i] = id)
                   : void(static_cast<int32_t*>(out)[i] = id);
        }
      });
}

RX_END_TARGET

RX_EXPORT(RandomOrder);
RX_EXPORT(SampleExcluding);

#endif  // KERNELS_CORE_RAGGED_SAMPLE_H_
