// Concatenation along any axis. A row of the result is that row of each operand in turn.
#ifndef KERNELS_CORE_RAGGED_CONCAT_H_
#define KERNELS_CORE_RAGGED_CONCAT_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/copy_rows.h"
#include "kernels/core/ragged/reduce.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

struct ConcatOptions {
  int64_t axis;
  bool stack;    // Whether the operands are joined along a new axis.
  bool prepend;  // Whether the first operand goes before each row.
  bool append;
  int64_t ragged_rank;  // The result's.

  bool IsShared(size_t operand, size_t count) const {
    return (prepend && operand == 0) || (append && operand + 1 == count);
  }
};

struct ConcatShape {
  Shape result;
  int axis = 0;
};

inline std::string ConcatOperandName(const ConcatOptions& options, size_t i, size_t count) {
  if (options.IsShared(i, count)) return options.prepend && i == 0 ? "prepend" : "append";
  return "values[" + std::to_string(i - options.prepend) + "]";
}

// The operands of a concat, with the result's dimensions mapped to their own.
class ConcatOperands {
 public:
  ConcatOperands(const std::vector<Shape>& operands, const ConcatOptions& options, int axis)
      : operands_(operands), options_(options), axis_(axis) {}

  bool IsShared(size_t i) const { return options_.IsShared(i, operands_.size()); }

  // Calls visit(operand, its dimension) for those that have the result's dimension `d`.
  template <class Visit>
  void ForEachWith(int d, const Visit& visit) const {
    for (size_t i = 0; i < operands_.size(); ++i) {
      const int own = IsShared(i) ? d - axis_ : d - (options_.stack && d > axis_);
      if (own >= 0 && own < operands_[i].rank()) visit(operands_[i], own);
    }
  }

  bool AllHave(int d) const {
    int missing = 0;
    for (const Shape& operand : operands_) missing += !operand.rank_known || operand.rank() > 0;
    ForEachWith(d, [&](const Shape&, int) { --missing; });
    return missing == 0;
  }

  // The items of dimension `d`, from the axis on, that operand `i` has.
  int64_t Count(size_t i, int d, const Shape& result) const {
    const Shape& operand = operands_[i];
    if (options_.stack && d == axis_) return d == 0 ? 1 : result.counts[d - 1];
    if (IsShared(i) && operand.rank_known && operand.rank() == 0) {
      return Product({result.dims.begin() + axis_ + 1, result.dims.begin() + d + 1});
    }
    const int own = IsShared(i) ? d - axis_ : d - options_.stack;
    return own < operand.rank() ? operand.counts[own] : kUnknown;
  }

  int64_t SizeOnAxis() const {
    if (options_.stack) return operands_.size();
    int64_t total = 0;
    for (const Shape& operand : operands_) total += operand.rank_known && operand.rank() == 0;
    ForEachWith(axis_, [&](const Shape& operand, int d) { total = Plus(total, operand.dims[d]); });
    return AllHave(axis_) ? total : kUnknown;
  }

  // A ragged dimension after the axis is uniform only if all operands have the same size there.
  int64_t SizeIfSame(int d) const {
    std::optional<int64_t> same;
    ForEachWith(d, [&](const Shape& operand, int own) {
      same = same.value_or(operand.dims[own]) == operand.dims[own] ? operand.dims[own] : kUnknown;
    });
    return same && AllHave(d) ? *same : kUnknown;
  }

 private:
  const std::vector<Shape>& operands_;
  const ConcatOptions& options_;
  int axis_;
};

inline void CheckShared(const Shape& shared, const Shape& reference, const Shape& result,
                        int axis) {
  if (!shared.rank_known) return;
  if (shared.rank() != 0 && shared.rank() != result.rank() - axis) {
    RefuseShape(Describe(shared), ", but must be a scalar or have rank ", result.rank() - axis,
                " to go along axis ", axis, ": ", Describe(reference));
  }
  for (int d = axis + 1; shared.rank() == 0 && d <= result.ragged_rank; ++d) {
    if (result.dims[d] != kUnknown) continue;
    RefuseShape(shared.name, " is a scalar, which cannot fill the ragged dimension ", d, ": ",
                Describe(reference));
  }
}

inline ConcatShape InferConcat(const std::vector<Shape>& operands, const ConcatOptions& options) {
  const size_t count = operands.size();
  if (count <= size_t{options.prepend} + options.append) RefuseShape("there are no operands");
  if (options.stack && (options.prepend || options.append))
    RefuseShape("nothing can be added to rows");
  const Shape* reference = nullptr;
  for (size_t i = 0; i < count; ++i) {
    if (options.IsShared(i, count) || !operands[i].rank_known) continue;
    if (!reference) reference = &operands[i];
    if (operands[i].rank() != reference->rank()) RefuseRanks(*reference, operands[i]);
  }
  Shape result{"the result", {}, {}, static_cast<int>(options.ragged_rank), reference != nullptr};
  if (!reference) return {result};

  const int rank = reference->rank() + options.stack;
  if (options.axis < -rank || options.axis >= rank) {
    RefuseShape("axis ", options.axis, " is out of range: ", Describe(*reference));
  }
  const int axis = options.axis + (options.axis < 0 ? rank : 0);
  const ConcatOperands joined(operands, options, axis);
  for (size_t i = 0; i < count; ++i) {
    const int own = operands[i].ragged_rank;
    const int shift = joined.IsShared(i) ? axis : options.stack && axis <= own;
    CheckRaggedRank(operands[i], own > 0 ? own + shift : 0, options.ragged_rank, rank);
  }

  result.dims.resize(rank, kUnknown);
  for (size_t i = 0; i < count; ++i) {
    if (joined.IsShared(i) && operands[i].rank() > 0)
      CheckShared(operands[i], *reference, result, axis);
  }
  for (int d = 0; d < rank; ++d) {
    if (d == axis) {
      result.dims[d] = joined.SizeOnAxis();
    } else if (d > axis && d <= result.ragged_rank) {
      result.dims[d] = joined.SizeIfSame(d);
    } else {
      CommonSize common;
      joined.ForEachWith(d, [&](const Shape& operand, int own) { common.Add(operand, own); });
      result.dims[d] = common.size();
      if (d < axis) result.counts.push_back(common.count());
    }
  }
  for (size_t i = 0; i < count; ++i) {
    if (joined.IsShared(i)) CheckShared(operands[i], *reference, result, axis);
  }
  CompleteCounts(result);
  const int64_t rows = axis == 0 ? 1 : result.counts[axis - 1];
  for (int d = axis; d <= result.ragged_rank; ++d) {
    int64_t total = 0;
    for (size_t i = 0; i < count; ++i) {
      total = Plus(total, Times(joined.Count(i, d, result), joined.IsShared(i) ? rows : 1));
    }
    if (total != kUnknown) result.counts[d] = total;
  }
  return {result, axis};
}

struct ConcatJob {
  std::vector<RaggedView> operands;
  int axis;
  int ragged_rank;
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

// An operand's part of each row. A shared piece has one row, which stands for all.
struct Piece {
  const void* data;
  Splits rows;
  RaggedView::Sharing sharing;
  Overcopy overcopy;

  RX_HD int64_t Length(int64_t row) const { return sharing ? rows.items : rows.Length(row); }

  template <class Sink>
  RX_HD void Emit(int64_t row, int64_t width, int64_t element_units, Sink& sink) const {
    const int64_t item_units = width * element_units;
    if (sharing == RaggedView::kOneElement) {
      RepeatItem(sink, UnitAt(sink, data, 0), element_units, rows.items * width, overcopy);
    } else {
      const int64_t own = sharing == RaggedView::kOwnRows ? row : 0;
      if (rows.data) Prefetch(rows.data + own, 512);
      sink.Copy(UnitAt(sink, data, rows[own] * item_units), rows.Length(own) * item_units,
                overcopy);
    }
  }
};

struct ConcatPlan {
  const Piece* pieces;
  const Piece* pieces_end;
  int64_t width, element_units;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    for (const Piece* piece = pieces; piece != pieces_end; ++piece) {
      piece->Emit(row, width, element_units, sink);
    }
  }
};

// For more pieces than a plan may list: each piece of each row counts as a row of its own.
struct ManyPiecesPlan {
  const Piece* pieces;
  int64_t count, width, element_units;

  template <class Sink>
  RX_HD void operator()(int64_t part, Sink& sink) const {
    pieces[part % count].Emit(part / count, width, element_units, sink);
  }
};

// The operands' pieces, divided down to the items of one dimension after another.
class Pieces {
 public:
  Pieces(Context& context, const ConcatJob& job) : context_(context), job_(job) {
    for (const RaggedView& operand : job.operands) {
      list.push_back({operand.data, operand.levels[job.axis], operand.sharing, {}});
      if (operand.sharing == RaggedView::kOwnRows) rows = list.back().rows.rows;
      width = Max(width, WidthAfter(operand, Max(job.axis, job.ragged_rank)));
    }
  }

  void Descend(int dimension) {
    for (size_t i = 0; i < list.size(); ++i) {
      list[i].rows = Compose(context_, list[i].rows, job_.operands[i].levels[dimension]);
    }
  }

  // The splits of the joined rows. They are written to `out` if that is not null.
  Splits Joined(int64_t* out) const {
    int64_t items = 0, shared = 0;
    std::vector<const int64_t*> arrays;
    for (const Piece& piece : list) {
      items = AddSizes(items, MultiplySizes(piece.sharing ? rows : 1, piece.rows.items));
      if (piece.sharing || rows == 1) {
        shared = AddSizes(shared, piece.rows.items);
      } else if (piece.rows.data) {
        arrays.push_back(piece.rows.data);
      } else {
        shared = AddSizes(shared, piece.rows.longest);
      }
    }
    if (arrays.empty()) {
      if (out) WriteSplits(context_, Splits::Uniform(rows, shared), out, true);
      return Splits::Uniform(rows, shared);
    }
    if (!out) out = context_.Scratch<int64_t>(rows + 1);
    // Two arrays a pass, since a loop over all of them inside would not use vectors.
    for (size_t i = 0; i < arrays.size(); i += 2) {
      const int64_t* first = arrays[i];
      const int64_t* second = i + 1 < arrays.size() ? arrays[i + 1] : nullptr;
      const bool started = i > 0;
      ForEach(
          context_, rows + 1,
          [=] RX_HD(int64_t row) {
            out[row] =
                (started ? out[row] : row * shared) + first[row] + (second ? second[row] : 0);
          },
          24);
    }
    return {out, rows, items, items};
  }

  // Writes the splits of `dimension`, whose rows are the items that `joined` counts.
  void JoinSplits(int dimension, const Splits& joined, int64_t* out) const {
    if (rows == 1) return AppendSplits(dimension, out);
    const auto has_one_item = [](const Piece& piece) {
      return !piece.sharing && !piece.rows.data && piece.rows.longest == 1;
    };
    if (list.size() <= 8 && std::all_of(list.begin(), list.end(), has_one_item))
      return InterleaveSplits(dimension, out);
    std::vector<Piece> lengths = list;
    for (size_t i = 0; i < list.size(); ++i) {
      const Splits level = job_.operands[i].levels[dimension];
      int64_t* data = context_.Scratch<int64_t>(level.rows);
      ForEach(context_, level.rows, [=] RX_HD(int64_t row) { data[row] = level.Length(row); });
      lengths[i].data = data;
      if (lengths[i].sharing) lengths[i].sharing = RaggedView::kSameForEachRow;
    }
    Copy(lengths, joined, 1, Element(sizeof(int64_t)), out + 1);
    PrefixSum(context_, joined.items, [=] RX_HD(int64_t row) { return out[row + 1]; }, out);
  }

  // The operands' rows take turns, as in a stack.
  void InterleaveSplits(int dimension, int64_t* out) const {
    std::vector<Splits> own;
    for (const RaggedView& operand : job_.operands) own.push_back(operand.levels[dimension]);
    const Splits* levels = Upload(context_, own);
    const int64_t count = own.size(), last = rows;
    const auto write = [=] RX_HD(int64_t row) {
      int64_t start = 0;
      for (int64_t i = 0; i < count; ++i) start += levels[i][row];
      out[row * count] = start;
      for (int64_t i = 1; i < count && row < last; ++i)
        out[row * count + i] = start += levels[i - 1].Length(row);
    };
    ForEach(context_, rows + 1, write, 16 * count);
  }

  void AppendSplits(int dimension, int64_t* out) const {
    int64_t start = 0;
    for (const RaggedView& operand : job_.operands) {
      const Splits level = operand.levels[dimension];
      ForEach(context_, level.rows + 1, [=] RX_HD(int64_t i) { out[i] = start + level[i]; });
      out += level.rows;
      start = AddSizes(start, level.items);
    }
  }

  void Copy(std::vector<Piece> pieces, const Splits& joined, int64_t item_width, Element element,
            void* out) const {
    for (Piece& piece : pieces) {
      const int64_t item_bytes = item_width * element.units * element.unit_bytes;
      const int64_t source_items = piece.sharing == RaggedView::kOneElement ? 0 : piece.rows.items;
      piece.overcopy = OvercopyFor(piece.rows, item_bytes, piece.data, source_items);
    }
    const Piece* table = Upload(context_, pieces);
    if constexpr (kMaxPiecesInPlan < SIZE_MAX) {
      if (pieces.size() > kMaxPiecesInPlan) {
        const ManyPiecesPlan plan{table, static_cast<int64_t>(pieces.size()), item_width,
                                  element.units};
        return CopyRows(context_, SplitsOfParts(plan, joined), item_width * element.units, element,
                        plan, out);
      }
    }
    CopyRows(context_, joined, item_width * element.units, element,
             ConcatPlan{table, table + pieces.size(), item_width, element.units}, out);
  }

  Splits SplitsOfParts(ManyPiecesPlan plan, const Splits& joined) const {
    const int64_t parts = MultiplySizes(joined.rows, plan.count);
    int64_t* splits = context_.Scratch<int64_t>(parts + 1);
    const auto length = [=] RX_HD(int64_t part) {
      return plan.pieces[part % plan.count].Length(part / plan.count);
    };
    PrefixSum(context_, parts, length, splits);
    return {splits, parts, joined.items, joined.longest};
  }

  std::vector<Piece> list;
  int64_t rows = 0;
  int64_t width = 0;

 private:
  Context& context_;
  const ConcatJob& job_;
};

// Writes the splits of the dimensions from the axis on. The outer ones are the operands' own.
inline void Concat(Context& context, const ConcatJob& job, int element_bytes, Result& result) {
  Pieces pieces(context, job);
  const bool ragged_axis = job.axis >= 1 && job.axis <= job.ragged_rank;
  Splits joined = pieces.Joined(ragged_axis ? result.NewSplits(job.axis, pieces.rows) : nullptr);
  for (int d = job.axis + 1; d <= job.ragged_rank; ++d) {
    pieces.JoinSplits(d, joined, result.NewSplits(d, joined.items));
    pieces.Descend(d);
    joined = pieces.Joined(nullptr);
  }
  int64_t items = joined.items;
  if (job.axis > job.ragged_rank) {
    for (const RaggedView& operand : job.operands) {
      if (operand.sharing == RaggedView::kOwnRows) items = operand.levels[job.ragged_rank].items;
    }
  }
  pieces.Copy(pieces.list, joined, pieces.width, Element(element_bytes), result.NewValues(items));
}

struct StartsIn {
  const int64_t* starts;
  RX_HD int64_t operator()(int64_t row) const { return starts[row]; }
};

inline void ConcatGradient(Context& context, const ConcatJob& job, DType dtype,
                           const void* gradient, const std::vector<void*>& outs) {
  Pieces pieces(context, job);
  for (int d = job.axis + 1; d <= job.ragged_rank; ++d) pieces.Descend(d);
  const int64_t rows = pieces.rows, width = pieces.width;
  const int bytes = FloatBytes(dtype);
  int64_t* starts = context.Scratch<int64_t>(rows + 1);
  const Rows source{gradient, pieces.Joined(starts), width};
  for (size_t i = 0; i < outs.size(); ++i) {
    const Piece piece = pieces.list[i];
    const Splits part = piece.sharing ? Splits::Uniform(rows, piece.rows.items) : piece.rows;
    void* out = piece.sharing ? context.Scratch<char>(part.items * width * bytes) : outs[i];
    CopyIntervals(context, source, part, bytes, StartsIn{starts}, out);
    if (piece.sharing) {
      const int64_t columns =
          piece.sharing == RaggedView::kOneElement ? 1 : piece.rows.items * width;
      const int64_t copies = columns > 0 ? part.items * width / columns : 0;
      core::Reduce(context, Rows{out, Splits::Uniform(1, copies), columns}, dtype, Reduction::kSum,
                   nullptr, outs[i]);
    }
    if (i + 1 == outs.size()) break;
    ForEach(context, rows, [=] RX_HD(int64_t row) { starts[row] += part.Length(row); });
  }
}

RX_END_TARGET

RX_EXPORT(Concat);
RX_EXPORT(ConcatGradient);

#endif  // KERNELS_CORE_RAGGED_CONCAT_H_
