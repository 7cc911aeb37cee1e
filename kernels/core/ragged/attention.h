// Attention of a query over a row's items, and its gradient.
//
// A piece of a row stays in the cache from its scores to its sum. A long row's pieces are then
// pooled as items are, each with its own largest score, so keys and values are read once.
#ifndef KERNELS_CORE_RAGGED_ATTENTION_H_
#define KERNELS_CORE_RAGGED_ATTENTION_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "kernels/core/ragged/dot.h"

namespace ragged_ext {

struct AttentionShape {
  ProductShape keys, values;

  AttentionShape(const Dims& given_keys, const Dims& splits, const Dims& queries,
                 const std::vector<Dims>& given_values, const std::vector<Dims>& scale)
      : keys(ProductShape::OfVectors(queries, splits).WithItems(given_keys, "keys", "queries")),
        values(keys) {
    if (given_values.size() > 1) RefuseShape("there can be only one tensor of values");
    if (scale.size() > 1) RefuseShape("there can be only one scale");
    for (const Dims& dims : scale) MergeDims(dims, "scale", {}, "a scalar");
    if (given_values.empty()) return;
    values.width = kUnknown;
    values = values.WithItems(given_values[0], "values", "keys");
  }

  // For each row and head, the largest score and the sum of the exponentials below it.
  Dims Totals() const { return Chain(Chain({values.rows}, values.heads), {2}); }
};

struct Attention {
  Splits rows;
  HeadItems keys, values;
  const void* queries;
  double scale;
};

struct AttentionGradients {
  const void* result;
  const double* totals;
  const void* of_result;
  void *of_queries, *of_keys;
  void* of_values;
  bool has_values;  // Otherwise the keys are the values, and get both gradients.
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

// Calls visit(index, count) on this member's vectors of `length` scores.
template <class W, class Team, class Visit>
RX_INLINE void ForEachVector(const Team& team, int64_t length, const Visit& visit) {
  constexpr int N = kLanes<W>;
  int64_t i = team.rank * N;
  for (; length - i >= N; i += team.size * N) visit(i, N);
  if (i < length) visit(i, length - i);
}

// Scores a piece's keys for one head.
template <class T>
RX_HD void Score(const ColumnTeam& team, const Attention& job, int64_t row, int64_t head,
                 int64_t first, int64_t count, Wide<T>* scores, ReadAhead& ahead) {
  const T* query =
      static_cast<const T*>(job.queries) + (row * job.keys.heads + head) * job.keys.width;
  DotPairs(team, PairsWith(query, job.keys, first, head), count, job.keys.width,
           static_cast<Wide<T>>(job.scale), scores, ahead);
}

template <class T>
struct AttendPiece {
  using W = Wide<T>;
  static constexpr int N = kLanes<W>;
  RowPieces pieces;
  Attention job;
  Splits whole_rows;
  // Where the items are pieces from the round before, their totals stand for the scores.
  const double* item_totals;
  W* weights;
  SumTarget out;
  double* totals;

  // Turns scores into their exponentials below the largest, and returns that.
  RX_HD static W Exponentiate(const ColumnTeam& team, W* scores, int64_t count, W& total) {
    // Not minus infinity, so that a piece with no finite score weighs 0 and not NaN.
    const Vec<W, N> lowest = Splat<N>(std::numeric_limits<W>::lowest());
    const auto read = [&](int64_t i, int64_t lanes, Vec<W, N> otherwise) {
      const auto is_used = Iota<SignedLike<W>, N>() < static_cast<SignedLike<W>>(lanes);
      return is_used ? Load<N>(scores + i, lanes) : otherwise;
    };
    Vec<W, N> largest = lowest, sum{};
    ForEachVector<W>(team, count, [&](int64_t i, int64_t lanes) {
      largest = Extreme<true>()(largest, read(i, lanes, lowest));
    });
    const W peak = team.Largest<W>(largest);
    ForEachVector<W>(team, count, [&](int64_t i, int64_t lanes) {
      const Vec<W, N> power = ExpOfNegative<W, N>(read(i, lanes, lowest + lowest) - peak);
      Store<N>(scores + i, power, lanes);
      sum += power;
    });
    total = team.Sum<W>(sum);
    return peak;
  }

  RX_HD void operator()(const ColumnTeam& team, int64_t piece) const {
    const int64_t first = pieces.items[piece], count = pieces.items.Length(piece);
    const int64_t heads = job.values.heads;
    ReadAhead keys{ItemsAt<T>(job.keys, first, 0).data},
        values{job.values.data == job.keys.data ? nullptr : ItemsAt<T>(job.values, first, 0).data};
    W* scores = weights + first;
    for (int64_t head = 0; head < heads; ++head) {
      const auto total_of = [&](int64_t i) {
        return item_totals + 2 * ((first + i) * heads + head);
      };
      if (item_totals) {
        for (int64_t i = team.rank; i < count; i += team.size) scores[i] = total_of(i)[0];
      } else {
        Score<T>(team, job, pieces.RowOf(piece), head, first, count, scores, keys);
      }
      team.Meet();
      W total;
      const W peak = Exponentiate(team, scores, count, total);
      team.Meet();
      if (item_totals) {
        total = 0;
        for (int64_t i = 0; i < count; ++i) total += scores[i] * static_cast<W>(total_of(i)[1]);
      }
      const bool divides = !pieces.owners && whole_rows.Length(piece) > 0;
      const int64_t index = piece * heads + head;
      SumItems(team, ItemsAt<T>(job.values, first, head), count, Strided<const W>{scores, 1},
               job.values.width, divides ? 1 / total : 1, out, index * job.values.width, values);
      if (team.rank == 0) totals[2 * index] = peak, totals[2 * index + 1] = total;
      team.Meet();
    }
  }
};

template <class T>
void AttendRows(Context& context, const Attention& job, Splits whole_rows,
                const double* item_totals, SumTarget out, double* totals) {
  using W = Wide<T>;
  const RowPieces pieces = CutRows(context, job.rows);
  const SumTarget sums = TargetFor<W>(context, pieces, job.values, out);
  double* piece_totals =
      pieces.owners
          ? context.Scratch<double>(MultiplySizes(pieces.items.rows, 2 * job.values.heads))
          : totals;
  ForEachTeam(context, pieces.items, Max(job.keys.width, job.values.width),
              WorkOf<T>(job.keys) + WorkOf<T>(job.values),
              AttendPiece<T>{pieces, job, whole_rows, item_totals,
                             context.Scratch<W>(job.rows.items), sums, piece_totals});
  if (!pieces.owners) return;
  const HeadItems items{sums.data, job.values.heads, job.values.width, false};
  AttendRows<W>(context, {pieces.of_rows, items, items, nullptr, 1}, whole_rows, piece_totals, out,
                totals);
}

inline void AttentionPool(Context& context, const Attention& job, DType dtype, void* out,
                          double* totals) {
  VisitFloat(dtype, [&](auto tag) {
    AttendRows<typename decltype(tag)::Type>(context, job, job.rows, nullptr, {out, dtype}, totals);
  });
}

// With p an item's probability and g the result's gradient, its score's gradient is
// p * (dot(g, value) - dot(g, result)).
template <class T>
struct AttendPieceBack {
  using W = Wide<T>;
  static constexpr int N = kLanes<W>;
  RowPieces pieces;
  Attention job;
  AttentionGradients gradients;
  W *all_probabilities, *all_changes;
  SumTarget of_queries;

  RX_HD void operator()(const ColumnTeam& team, int64_t piece) const {
    const int64_t first = pieces.items[piece], count = pieces.items.Length(piece);
    const int64_t row = pieces.RowOf(piece), heads = job.keys.heads, width = job.values.width;
    const T* of_results = static_cast<const T*>(gradients.of_result) + row * heads * width;
    const T* results = static_cast<const T*>(gradients.result) + row * heads * width;
    ReadAhead keys{ItemsAt<T>(job.keys, first, 0).data},
        values{job.values.data == job.keys.data ? nullptr : ItemsAt<T>(job.values, first, 0).data};
    ReadAhead again{};
    for (int64_t head = 0; head < heads; ++head) {
      W* probabilities = all_probabilities + first * heads + head * count;
      W* changes = all_changes + first * heads + head * count;
      const T* of_result = of_results + head * width;
      Score<T>(team, job, row, head, first, count, probabilities, keys);
      DotPairs(team, PairsWith(of_result, job.values, first, head), count, width, 1, changes,
               values);
      const W mean = team.Sum<W>(DotLanes<-1>(team, results + head * width, of_result, width));
      team.Meet();
      const double* totals = gradients.totals + 2 * (row * heads + head);
      const W peak = totals[0], share = 1 / totals[1], scale = job.scale;
      ForEachVector<W>(team, count, [&](int64_t i, int64_t lanes) {
        const Vec<W, N> probability =
            ExpOfNegative<W, N>(Load<N>(probabilities + i, lanes) - peak) * share;
        Store<N>(probabilities + i, probability, lanes);
        Store<N>(changes + i, probability * (Load<N>(changes + i, lanes) - mean) * scale, lanes);
      });
      team.Meet();
      SumItems(team, ItemsAt<T>(job.keys, first, head), count, Strided<const W>{changes, 1},
               job.keys.width, 1, of_queries, (piece * heads + head) * job.keys.width, again);
    }
    const T* queries = static_cast<const T*>(job.queries) + row * heads * job.keys.width;
    const Outer<T, W> as_keys{{all_changes + first * heads, 1}, count, queries};
    const Outer<T, W> as_values{{all_probabilities + first * heads, 1}, count, of_results};
    T *of_keys = static_cast<T*>(gradients.of_keys),
      *of_values = static_cast<T*>(gradients.of_values);
    if (!gradients.has_values)
      return ScaleHeads(team, job.keys, of_keys, first, count, as_keys, as_values);
    ScaleHeads(team, job.keys, of_keys, first, count, as_keys);
    ScaleHeads(team, job.values, of_values, first, count, as_values);
  }
};

inline void AttentionPoolGradient(Context& context, const Attention& job, DType dtype,
                                  const AttentionGradients& gradients) {
  const RowPieces pieces = CutRows(context, job.rows);
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    using W = Wide<T>;
    const int64_t scores = MultiplySizes(job.rows.items, job.keys.heads);
    const SumTarget out{gradients.of_queries, dtype};
    const SumTarget sums = TargetFor<W>(context, pieces, job.keys, out);
    ForEachTeam(context, pieces.items, Max(job.keys.width, job.values.width),
                2 * (WorkOf<T>(job.keys) + WorkOf<T>(job.values)),
                AttendPieceBack<T>{pieces, job, gradients, context.Scratch<W>(scores),
                                   context.Scratch<W>(scores), sums});
    if (!pieces.owners) return;
    SumRows<W>(context, pieces.of_rows, {sums.data, job.keys.heads, job.keys.width, false}, nullptr,
               out);
  });
}

RX_END_TARGET

RX_EXPORT(AttentionPool);
RX_EXPORT(AttentionPoolGradient);

#endif  // KERNELS_CORE_RAGGED_ATTENTION_H_
