// Tiling. One repetition of the outermost dimension is built, and then copied for the others.
#ifndef KERNELS_CORE_RAGGED_TILE_H_
#define KERNELS_CORE_RAGGED_TILE_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/core/common/numbers.h"
#include "kernels/core/copy_rows.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/ragged/spread.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

inline void CheckMultiples(const Dims& multiples) {
  for (size_t d = 0; d < multiples.size(); ++d) {
    if (multiples[d] < 0) {
      RefuseShape("multiples must not be negative, but is ", multiples[d], " for dimension ", d);
    }
  }
}

// A multiple may be kUnknown.
inline Shape TileShape(const Shape& input, const Dims& multiples) {
  Shape result = input;
  if (!input.rank_known && multiples.size() >= input.dims.size()) {
    result.dims.resize(multiples.size(), kUnknown);
    result.counts.resize(multiples.size(), kUnknown);
    result.rank_known = true;
  }
  if (multiples.size() != result.dims.size()) {
    RefuseShape("multiples has ", multiples.size(),
                " entries, but needs one for each dimension: ", Describe(input));
  }
  int64_t copies = 1;
  for (int d = 0; d < result.rank(); ++d) {
    const bool ragged = d >= 1 && d <= input.ragged_rank && input.dims[d] == kUnknown;
    if (!ragged) result.dims[d] = Times(result.dims[d], multiples[d]);
    copies = result.counts[d] == 0 ? 0 : Times(copies, multiples[d]);
    result.counts[d] = Times(result.counts[d], copies);
  }
  return result;
}

struct TileJob {
  RaggedView input;
  std::vector<int64_t> multiples;
  int ragged_rank;
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

struct TilePlan {
  const void* data;
  Splits rows;
  const int64_t* source_rows;  // Null while output rows are the source's rows.
  int64_t item_units, multiple;
  Overcopy overcopy;

  RX_HD int64_t SourceOf(int64_t row) const { return source_rows ? source_rows[row] : row; }

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    row = SourceOf(row);
    sink.Repeat(UnitAt(sink, data, rows[row] * item_units), rows.Length(row) * item_units, multiple,
                overcopy);
  }
};

struct TiledSize {
  int64_t size, multiple;
};

// For when dense dimensions are tiled too. A line is a row of the last tiled dimension.
struct TileLinesPlan {
  TilePlan outer;
  const TiledSize* between;  // The dense dimensions outside the lines, innermost first.
  int between_count;
  int64_t tiled_lines_per_item, line_units, line_multiple;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    row = outer.SourceOf(row);
    const int64_t start = outer.rows[row], length = outer.rows.Length(row);
    const auto emit_line = [&](int64_t line) {
      int64_t offset = 0, stride = line_units;
      for (int i = 0; i < between_count; ++i) {
        offset += line % between[i].size * stride;
        line /= between[i].size * between[i].multiple;
        stride *= between[i].size;
      }
      offset += (start + (line < length ? line : line % length)) * stride;
      RepeatItem(sink, UnitAt(sink, outer.data, offset), line_units, line_multiple);
    };
    sink.Each(length * outer.multiple * tiled_lines_per_item, line_units * line_multiple,
              emit_line);
  }
};

// Writes the splits of `rows` tiled rows of `items` items in all, `repetitions` times over.
inline Splits TileSplits(Context& context, TilePlan plan, int64_t rows, int64_t items,
                         int64_t repetitions, int64_t* out) {
  if (plan.source_rows) {
    const auto length = [=] RX_HD(int64_t row) {
      return plan.rows.Length(plan.source_rows[row]) * plan.multiple;
    };
    PrefixSum(context, rows, length, out);
  } else {
    ForEach(context, rows + 1, [=] RX_HD(int64_t i) { out[i] = plan.rows[i] * plan.multiple; });
  }
  const auto repeat = [=] RX_HD(int64_t repetition, int64_t begin, int64_t end) {
    const int64_t* first = out + 1 - repetition * rows;
    for (int64_t i = begin; i < end; ++i) out[rows + 1 + i] = first[i] + (repetition + 1) * items;
  };
  ForEachRun(context, Splits::Uniform(repetitions - 1, rows), 1, repeat);
  return {out, rows, items, items};
}

// For each item of the tiled rows, the source's item.
inline const int64_t* SourceItems(Context& context, TilePlan plan, Splits tiled) {
  int64_t* sources = context.Scratch<int64_t>(tiled.items);
  ForEachRun(context, tiled, 1, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    const int64_t source = plan.SourceOf(row), length = plan.rows.Length(source);
    int64_t index = begin - tiled[row];
    if (index > 0) index %= length;
    for (int64_t i = begin; i < end; ++i, index = index + 1 < length ? index + 1 : 0) {
      sources[i] = plan.rows[source] + index;
    }
  });
  return sources;
}

inline void TileValues(Context& context, const TileJob& job, TilePlan plan, const Splits& tiled,
                       int64_t tiled_width, Element element, void* out) {
  const std::vector<Splits>& levels = job.input.levels;
  int last = levels.size() - 1;
  while (last > job.ragged_rank && job.multiples[last] == 1) --last;
  const int64_t tiled_units = tiled_width * element.units;
  plan.item_units = WidthAfter(job.input, job.ragged_rank) * element.units;
  plan.overcopy =
      OvercopyFor(plan.rows, plan.item_units * element.unit_bytes, plan.data, plan.rows.items);
  if (last == job.ragged_rank) return CopyRows(context, tiled, tiled_units, element, plan, out);

  std::vector<TiledSize> between;
  for (int d = last - 1; d > job.ragged_rank; --d) {
    between.push_back({levels[d].longest, job.multiples[d]});
  }
  const int64_t line_units = WidthAfter(job.input, last - 1) * element.units;
  const TileLinesPlan lines{plan,
                            Upload(context, between),
                            static_cast<int>(between.size()),
                            tiled_units / line_units / job.multiples[last],
                            line_units,
                            job.multiples[last]};
  CopyRows(context, tiled, tiled_units, element, lines, out);
}

// The number of items in each dimension of the result.
inline std::vector<int64_t> TiledCounts(const TileJob& job) {
  std::vector<int64_t> counts;
  for (const Splits& level : job.input.levels) {
    const auto first = job.multiples.begin(), last = first + counts.size() + 1;
    int64_t count = std::find(first, last, 0) == last ? level.items : 0;
    for (auto multiple = first; multiple != last; ++multiple) {
      count = MultiplySizes(count, *multiple);
    }
    counts.push_back(count);
  }
  return counts;
}

inline void Tile(Context& context, const TileJob& job, int element_bytes, Result& result) {
  const int ragged_rank = job.ragged_rank;
  const std::vector<int64_t> counts = TiledCounts(job);
  std::vector<int64_t*> splits(ragged_rank + 1);
  for (int d = 1; d <= ragged_rank; ++d) splits[d] = result.NewSplits(d, counts[d - 1]);
  char* out = static_cast<char*>(result.NewValues(counts[ragged_rank]));

  const int64_t repetitions = counts[0] > 0 ? job.multiples[0] : 1;
  Splits tiled = Splits::Uniform(1, counts[0] / repetitions);
  TilePlan plan{job.input.data, job.input.levels[0], nullptr, 0, 1, {}};
  for (int d = 1; d <= ragged_rank; ++d) {
    if (plan.source_rows || plan.multiple != 1)
      plan.source_rows = SourceItems(context, plan, tiled);
    plan.rows = job.input.levels[d];
    plan.multiple = job.multiples[d];
    tiled = TileSplits(context, plan, tiled.items, counts[d] / repetitions, repetitions, splits[d]);
  }
  if (counts.back() == 0) return;
  const int64_t block = counts.back() / repetitions;
  TileValues(context, job, plan, tiled, block / tiled.items, Element(element_bytes), out);
  core::Spread(context, Rows{out, Splits::Uniform(1, repetitions - 1), block}, element_bytes,
               out + block * element_bytes);
}

// Adds up the `from` copies of each row into `to` of them.
template <class T>
void FoldCopies(Context& context, Splits rows, int64_t width, int64_t from, int64_t to,
                const T* copies, T* out) {
  ForEachRun(context, rows, width * to, [=] RX_HD(int64_t row, int64_t begin, int64_t end) {
    constexpr int N = kLanes<double>;
    const int64_t period = rows.Length(row) * width * to;
    const int64_t shift = rows[row] * width * (from - to), limit = rows[row + 1] * width * from;
    for (int64_t i = begin; i < end; i += N) {
      const int64_t count = Min<int64_t>(N, end - i);
      Prefetch(out + i, 1024);
      Prefetch(copies + shift + i, 2048);
      Vec<double, N> total{};
      for (int64_t at = shift + i; at < limit; at += period) {
        total += Convert<double, N>(Load<N>(copies + at, Min(count, limit - at)));
      }
      Store<N>(out + i, Convert<T, N>(total), count);
    }
  });
}

// Undoes the dimensions one at a time, from the outermost. Many copies are added in several rounds,
// so that all threads have work however small the input is.
template <class T>
void TileGradientOf(Context& context, const TileJob& job, const T* gradient, T* out) {
  constexpr int64_t kCopiesInRound = 64;
  const std::vector<Splits>& levels = job.input.levels;
  const int64_t size = levels.back().items;
  int64_t copies = size == 0 ? 0 : TiledCounts(job).back() / size;
  if (copies <= 1) {
    return ForEach(context, size, [=] RX_HD(int64_t i) { out[i] = copies ? gradient[i] : 0; });
  }
  for (size_t d = 0; copies > 1; ++d) {
    if (job.multiples[d] == 1) continue;
    copies /= job.multiples[d];
    const int depth = Max<int>(d, job.ragged_rank);
    Splits rows = levels[d];
    for (int inner = d + 1; inner <= depth; ++inner) rows = Compose(context, rows, levels[inner]);
    for (int64_t from = job.multiples[d], to; from > 1; from = to) {
      to = DivideUp(from, kCopiesInRound);
      T* folded = copies * to == 1 ? out : context.Scratch<T>(size * copies * to);
      FoldCopies(context, rows, WidthAfter(job.input, depth) * copies, from, to, gradient, folded);
      gradient = folded;
    }
  }
}

inline void TileGradient(Context& context, const TileJob& job, DType dtype, const void* gradient,
                         void* out) {
  if (dtype == DType::kFloat) {
    TileGradientOf(context, job, static_cast<const float*>(gradient), static_cast<float*>(out));
  } else {
    TileGradientOf(context, job, static_cast<const double*>(gradient), static_cast<double*>(out));
  }
}

RX_END_TARGET

RX_EXPORT(Tile);
RX_EXPORT(TileGradient);

#endif  // KERNELS_CORE_RAGGED_TILE_H_
