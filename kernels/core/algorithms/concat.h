// Concatenation along any axis. A row of the result is that row of each operand in turn.
#ifndef KERNELS_CORE_ALGORITHMS_CONCAT_H_
#define KERNELS_CORE_ALGORITHMS_CONCAT_H_

#include "kernels/core/algorithms/copy_rows.h"
#include "kernels/core/algorithms/statistics.h"
#include "kernels/core/algorithms/structure.h"

namespace ragged_ext::RX_TARGET {

// An operand's part of each row. A shared piece has one row, which stands for all.
struct Piece {
  const void* data;
  Splits rows;
  Nest::Sharing sharing;
  Slack slack;
};

struct ConcatPlan {
  const Piece* pieces;
  const Piece* pieces_end;
  int64_t width, element_units;

  template <class Sink>
  RX_HD void operator()(int64_t row, Sink& sink) const {
    const int64_t item_units = width * element_units;
    for (const Piece* piece = pieces; piece != pieces_end; ++piece) {
      const auto* data = UnitAt(sink, piece->data, 0);
      if (piece->sharing == Nest::kOneElement) {
        RepeatItem(sink, data, element_units, piece->rows.items * width, piece->slack);
      } else {
        const int64_t own = piece->sharing == Nest::kOwnRows ? row : 0;
        if (piece->rows.data) Prefetch(piece->rows.data + own, 512);
        sink.Copy(data + piece->rows[own] * item_units, piece->rows.Length(own) * item_units,
                  piece->slack);
      }
    }
  }
};

// The operands' pieces, divided down to the items of one dimension after another.
class Pieces {
 public:
  Pieces(Context& context, const ConcatJob& job) : context_(context), job_(job) {
    for (const Nest& operand : job.operands) {
      list.push_back({operand.data, operand.levels[job.axis], operand.sharing, {}});
      if (operand.sharing == Nest::kOwnRows) rows = list.back().rows.rows;
      width = Most(width, WidthAfter(operand, Most(job.axis, job.ragged_rank)));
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
    std::vector<Piece> lengths = list;
    for (size_t i = 0; i < list.size(); ++i) {
      const Splits level = job_.operands[i].levels[dimension];
      int64_t* data = context_.Scratch<int64_t>(level.rows);
      ForEach(context_, level.rows, [=] RX_HD(int64_t row) { data[row] = level.Length(row); });
      lengths[i].data = data;
      if (lengths[i].sharing) lengths[i].sharing = Nest::kSameForEachRow;
    }
    Copy(lengths, joined, 1, Element(sizeof(int64_t)), out + 1);
    Accumulate(context_, joined.items, [=] RX_HD(int64_t row) { return out[row + 1]; }, out);
  }

  void AppendSplits(int dimension, int64_t* out) const {
    int64_t start = 0;
    for (const Nest& operand : job_.operands) {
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
      const int64_t source_items = piece.sharing == Nest::kOneElement ? 0 : piece.rows.items;
      piece.slack = SlackFor(piece.rows, item_bytes, piece.data, source_items);
    }
    const Piece* table = Upload(context_, pieces);
    CopyRows(context_, joined, item_width * element.units, element,
             ConcatPlan{table, table + pieces.size(), item_width, element.units}, out);
  }

  std::vector<Piece> list;
  int64_t rows = 0;
  int64_t width = 0;

 private:
  Context& context_;
  const ConcatJob& job_;
};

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
    for (const Nest& operand : job.operands) {
      if (operand.sharing == Nest::kOwnRows) items = operand.levels[job.ragged_rank].items;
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
      const int64_t columns = piece.sharing == Nest::kOneElement ? 1 : piece.rows.items * width;
      const int64_t copies = columns > 0 ? part.items * width / columns : 0;
      Reduce(context, {out, Splits::Uniform(1, copies), columns}, dtype, Reduction::kSum, nullptr,
             outs[i]);
    }
    if (i + 1 == outs.size()) break;
    ForEach(context, rows, [=] RX_HD(int64_t row) { starts[row] += part.Length(row); });
  }
}

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_CONCAT_H_
