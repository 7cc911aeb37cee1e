#include "kernels/core/text/pairing.h"

#include <algorithm>

#include "kernels/core/error.h"

namespace ragged_ext::text {
namespace {

// The first flat offset at or after row `row` of dimension `dimension`.
int64_t FirstOffset(const Nesting& offsets, size_t dimension, int64_t row) {
  for (; dimension < offsets.dimensions.size(); ++dimension) {
    row = offsets.dimensions[dimension][row];
  }
  return row;
}

bool IsUniform(const Splits& splits) { return splits.data == nullptr; }

// The first row whose lengths differ, or a.rows. Both have as many rows.
int64_t FirstDifference(const Splits& a, const Splits& b) {
  if (a.data == b.data) return !IsUniform(a) || a.longest == b.longest ? a.rows : 0;
  int64_t row = 0;
  while (row < a.rows && a[row + 1] == b[row + 1]) ++row;
  return row;
}

[[noreturn]] void FailRow(const Nesting& a, int64_t a_row, const Nesting& b, int64_t b_row,
                          size_t dimension) {
  const Splits &a_rows = a.dimensions[dimension], &b_rows = b.dimensions[dimension];
  Fail("in dimension ", dimension, ", row ", a_row, " of ", a.name, " has length ",
       a_rows.Length(a_row), ", but that of ", b.name, " has length ", b_rows.Length(b_row));
}

Dims SizesOf(const Nesting& nesting) {
  Dims sizes;
  for (const Splits& rows : nesting.dimensions)
    sizes.push_back(IsUniform(rows) ? rows.longest : kUnknown);
  return sizes;
}

}  // namespace

void CheckPrefix(std::string_view a_name, const Dims& a, std::string_view b_name, const Dims& b) {
  if (a.size() > b.size()) {
    Fail<InvalidShape>(a_name, " has rank ", a.size(), ", but ", b_name, " has rank ", b.size());
  }
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i] && a[i] != kUnknown && b[i] != kUnknown) {
      Fail<InvalidShape>("in dimension ", i, ", ", a_name, " has size ", a[i], ", but ", b_name,
                         " has size ", b[i]);
    }
  }
}

Splits Pair(const Nesting& strings, const Nesting& offsets, std::vector<int64_t>& storage) {
  const auto is_single = [](const Splits& splits) { return splits.items == 1; };
  if (std::all_of(strings.dimensions.begin(), strings.dimensions.end(), is_single)) {
    return Splits::Uniform(1, offsets.Count());
  }
  const size_t rank = strings.dimensions.size();
  CheckPrefix(strings.name, SizesOf(strings), offsets.name, SizesOf(offsets));
  // With nothing in them, dense dimensions may be too large to walk.
  if (strings.Count() == 0 && offsets.Count() == 0) return {};

  // Each row's counterpart among the offsets. It is left empty while the rows are in step.
  std::vector<int64_t> partners;
  const auto partner = [&](int64_t row) { return partners.empty() ? row : partners[row]; };
  for (size_t dimension = 0; dimension < rank; ++dimension) {
    const Splits &mine = strings.dimensions[dimension], &theirs = offsets.dimensions[dimension];
    if (partners.empty() && FirstDifference(mine, theirs) == mine.rows) continue;
    std::vector<int64_t> next;
    for (int64_t row = 0; row < mine.rows; ++row) {
      const int64_t other = partner(row), length = mine.Length(row);
      const bool both_bare = length == 0 && FirstOffset(offsets, dimension, other) ==
                                                FirstOffset(offsets, dimension, other + 1);
      if (length != theirs.Length(other) && !both_bare) {
        FailRow(strings, row, offsets, other, dimension);
      }
      for (int64_t i = 0; i < length; ++i) next.push_back(theirs[other] + i);
    }
    partners = std::move(next);
  }

  if (partners.empty() && rank + 1 == offsets.dimensions.size()) return offsets.dimensions.back();
  storage.resize(strings.Count() + 1, offsets.Count());
  for (int64_t i = 0; i < strings.Count(); ++i) storage[i] = FirstOffset(offsets, rank, partner(i));
  return {storage.data(), strings.Count(), offsets.Count(), offsets.Count()};
}

void CheckSameShape(const Nesting& a, const Nesting& b) {
  CheckPrefix(a.name, SizesOf(a), b.name, SizesOf(b));
  CheckPrefix(b.name, SizesOf(b), a.name, SizesOf(a));
  for (size_t dimension = 0; dimension < a.dimensions.size(); ++dimension) {
    const int64_t row = FirstDifference(a.dimensions[dimension], b.dimensions[dimension]);
    if (row < a.dimensions[dimension].rows) FailRow(a, row, b, row, dimension);
  }
}

}  // namespace ragged_ext::text
