// Packing many examples into each row of one length. The host plans where each piece goes, and any
// back end then copies them.
#ifndef KERNELS_CORE_RAGGED_PACK_EXAMPLES_H_
#define KERNELS_CORE_RAGGED_PACK_EXAMPLES_H_

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "kernels/core/copy_rows.h"
#include "kernels/core/ragged/pack.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

inline void CheckExampleLength(int64_t length) {
  if (length <= 0 || length > INT32_MAX)
    RefuseShape("length must be from 1 to ", INT32_MAX, ", but is ", length);
}

// An example, or one part of an example that is longer than a row.
struct ExamplePiece {
  int64_t start, length;
  int64_t row = 0, offset = 0, number = 0;  // Its number counts from 0 in its row.
};

inline std::vector<ExamplePiece> CutExamples(const Splits& examples, int64_t length) {
  std::vector<ExamplePiece> pieces;
  pieces.reserve(examples.rows + examples.items / length);
  for (int64_t example = 0; example < examples.rows; ++example) {
    for (int64_t start = examples[example], end = examples[example + 1]; start < end;
         start += pieces.back().length) {
      pieces.push_back({start, std::min(length, end - start)});
    }
  }
  return pieces;
}

// Gives each piece its place, and returns the number of pieces in each row. With `best_fit`, the
// longest go first, each into the fullest row that has room. Without, only the last row is tried.
inline std::vector<int64_t> PlacePieces(std::vector<ExamplePiece>& pieces, int64_t length,
                                        bool best_fit) {
  if (best_fit) {
    std::stable_sort(
        pieces.begin(), pieces.end(),
        [](const ExamplePiece& a, const ExamplePiece& b) { return a.length > b.length; });
  }
  std::vector<int64_t> counts;
  std::set<std::pair<int64_t, int64_t>> room_and_row;
  for (ExamplePiece& piece : pieces) {
    auto fit = room_and_row.lower_bound({piece.length, 0});
    if (fit == room_and_row.end()) {
      if (!best_fit) room_and_row.clear();
      fit = room_and_row.emplace_hint(room_and_row.end(), length, counts.size());
      counts.push_back(0);
    }
    auto node = room_and_row.extract(fit);
    auto& [room, row] = node.value();
    piece.row = row, piece.offset = length - room, piece.number = counts[row]++;
    if ((room -= piece.length) > 0) room_and_row.insert(std::move(node));
  }
  return counts;
}

// The pieces in the order of the result. Each has a slot there, which ends with any padding.
struct ExamplePlan {
  enum Column { kStart, kLength, kId, kColumns };
  Splits slots;
  const int64_t* pieces;

  RX_HD int64_t Get(int64_t piece, Column column) const {
    return pieces[piece * kColumns + column];
  }
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

struct ExampleValuesPlan {
  ExamplePlan plan;
  const void* data;
  Padding padding;
  bool from_start;  // Whether every piece copies the first items of the data.

  template <class Sink>
  RX_HD void operator()(int64_t piece, Sink& sink) const {
    const int64_t item_units = padding.width * padding.element_units,
                  length = plan.Get(piece, ExamplePlan::kLength);
    sink.Copy(
        UnitAt(sink, data, from_start ? 0 : plan.Get(piece, ExamplePlan::kStart) * item_units),
        length * item_units);
    if (plan.slots.Length(piece) > length) padding.Emit(sink, plan.slots.Length(piece) - length);
  }
};

struct ExampleIdsPlan {
  ExamplePlan plan;

  template <class Sink>
  RX_HD void operator()(int64_t piece, Sink& sink) const {
    sink.Fill(plan.Get(piece, ExamplePlan::kId), plan.Get(piece, ExamplePlan::kLength));
    sink.Fill(0, plan.slots.Length(piece) - plan.Get(piece, ExamplePlan::kLength));
  }
};

inline void CheckPlan(Context& context, ExamplePlan plan, int64_t items, int64_t length) {
  const auto is_bad = [=] RX_HD(int64_t piece) {
    const uint64_t start = plan.Get(piece, ExamplePlan::kStart),
                   size = plan.Get(piece, ExamplePlan::kLength);
    return start > uint64_t(items) ||
           size > uint64_t(Min(items - int64_t(start), Min(length, plan.slots.Length(piece))));
  };
  RefuseAny(context, plan.slots.rows, is_bad,
            [](int64_t piece) { Fail("piece ", piece, " of the plan does not fit"); });
}

// `ids` and `positions` may both be null.
inline void PackExamples(Context& context, Rows input, ExamplePlan plan, int64_t length, Filler pad,
                         int element_bytes, void* values, uint32_t* ids, uint32_t* positions) {
  CheckPlan(context, plan, input.splits.items, length);
  const Element element(element_bytes);
  CopyRows(context, plan.slots, input.width * element.units, element,
           ExampleValuesPlan{plan, input.data, {pad, input.width, element.units, {}}, false},
           values);
  if (ids == nullptr) return;
  const int64_t longest = Min(length, input.splits.items);
  uint32_t* counting = context.Scratch<uint32_t>(longest);
  ForEach(context, longest, [=] RX_HD(int64_t i) { counting[i] = i; });
  CopyUnits(context, plan.slots, 1, ExampleValuesPlan{plan, counting, {{}, 1, 1, {}}, true},
            positions);
  CopyUnits(context, plan.slots, 1, ExampleIdsPlan{plan}, ids);
}

RX_END_TARGET

RX_EXPORT(PackExamples);

#endif  // KERNELS_CORE_RAGGED_PACK_EXAMPLES_H_
