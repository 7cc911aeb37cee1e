// Following tuples of indices down a tensor's dimensions.
#ifndef KERNELS_CORE_RAGGED_GATHER_H_
#define KERNELS_CORE_RAGGED_GATHER_H_

#include <cstdint>

#include "kernels/core/mechanisms.h"
#include "kernels/core/ragged/rows.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

// One index of each of `count` tuples.
struct IndexColumn {
  Indices tuples;
  int64_t count, size, column;

  RX_HD int64_t operator[](int64_t i) const { return tuples[i * size + column]; }
};

}  // namespace ragged_ext

RX_BEGIN_TARGET

// The flat item that each index names in its row. Null `row_numbers` are all 0.
inline void Locate(Context& context, Splits rows, const int64_t* row_numbers, IndexColumn indices,
                   int64_t* out) {
  const FaultLog log = BeginCheck(context);
  const auto locate = [=] RX_HD(int64_t i) {
    const int64_t row = row_numbers ? row_numbers[i] : 0;
    if (uint64_t(row) >= uint64_t(rows.rows) || uint64_t(indices[i]) >= uint64_t(rows.Length(row)))
      return log.Report(i);
    out[i] = rows[row] + indices[i];
  };
  ForEach(context, indices.count, locate, 32);
  EndCheck(context, log, [&context, rows, row_numbers, indices](int64_t i) {
    const int64_t row = row_numbers ? Fetch(context, {row_numbers}, i) : 0;
    if (uint64_t(row) >= uint64_t(rows.rows)) Fail("there is no row ", row);
    Fail("index ", Fetch(context, indices.tuples, i * indices.size + indices.column), ", at place ",
         indices.column, " of tuple ", i, ", is outside its row, which has length ",
         FetchLength(context, rows, row));
  });
}

RX_END_TARGET

RX_EXPORT(Locate);

#endif  // KERNELS_CORE_RAGGED_GATHER_H_
