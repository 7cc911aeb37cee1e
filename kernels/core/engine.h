// The ragged algorithms as a table of functions. The same source fills one table for each
// instruction set and one for CUDA. Pointers inside arguments are in that back end's memory.
#ifndef KERNELS_CORE_ENGINE_H_
#define KERNELS_CORE_ENGINE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/context.h"
#include "kernels/core/isa.h"
#include "kernels/core/splits.h"

namespace ragged_ext {

// clang-format off
enum class DType {
  kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64,
  kHalf, kBFloat16, kFloat, kDouble,
  kStringView,  // Only for sorting on the host.
};
// clang-format on

// An array of int32 or int64.
struct Indices {
  const void* data = nullptr;
  bool wide = true;

  RX_HD int64_t operator[](int64_t i) const {
    return wide ? static_cast<const int64_t*>(data)[i] : static_cast<const int32_t*>(data)[i];
  }
};

// Rows of items, each item `width` elements.
struct Rows {
  const void* data = nullptr;
  Splits splits;
  int64_t width = 1;
};

// A tensor of any rank. levels[d] divides the items of dimension d among those of d - 1, so
// levels[0] has one row, and the items of the last level are the elements.
struct Nest {
  enum Sharing { kOwnRows, kSameForEachRow, kOneElement };

  const void* data = nullptr;
  std::vector<Splits> levels;
  Sharing sharing = kOwnRows;
};

// Where an algorithm that finds its own sizes puts its result.
class Result {
 public:
  virtual ~Result() = default;
  // Room for the rows + 1 splits of `dimension`, which is 1 for the outermost.
  virtual int64_t* NewSplits(int dimension, int64_t rows) = 0;
  virtual void* NewValues(int64_t items) = 0;
};

struct RowDifference {
  int64_t row = -1;  // Negative when there is none.
  int64_t left_length = 0;
  int64_t right_length = 0;
};

struct TileJob {
  Nest input;
  std::vector<int64_t> multiples;
  int ragged_rank;
};

struct ConcatJob {
  std::vector<Nest> operands;
  int axis;
  int ragged_rank;
};

// One value for all rows or items, or one for each.
struct OneOrEach {
  const int64_t* data;
  bool each;

  RX_HD int64_t operator[](int64_t i) const { return data[each ? i : 0]; }
};

// The gradient of a result whose size depends on more than shapes.
struct Items {
  const void* data;
  int64_t count;
};

struct TakeJob {
  Rows input;
  Indices indices;
  Splits index_splits;
  bool per_column;  // Whether each column of an item has its own index.
};

// Items that `pack` adds to every row.
struct Filler {
  const void* data = nullptr;
  int64_t items = 0;
  bool one_element = false;  // Whether `data` is one element that stands for a whole item.
};

struct PackJob {
  std::vector<Rows> segments;
  int64_t length;
  Filler start, separator, end, pad;  // With no pad item, padding is zero bytes.
  bool pad_left, truncate_left;
};

// kIntegerMean takes int32 or int64, and gives doubles.
enum class Reduction { kSum, kMean, kMax, kMin, kVariance, kIntegerMean };
enum class Combiner { kSum, kMean, kSqrtN, kMax };

struct BagJob {
  const void* table;
  int64_t table_rows, width;
  Indices ids;
  Splits splits;
  const void* weights;  // May be null.
  Combiner combiner;
};

// Functions that only move elements take their size in bytes, and those that compute their dtype.
struct Engine {
  // Structure.
  Splits (*check_splits)(Context&, Indices splits, int64_t count, int64_t items,
                         std::string_view what);
  // Checks and compares two arrays of rows + 1 splits in one pass. Gives nothing unless they are
  // equal and right, and then check_splits can tell what is wrong.
  std::optional<Splits> (*check_twins)(Context&, Indices, Indices, int64_t rows, int64_t items);
  void (*write_splits)(Context&, Splits, void* out, bool wide);
  RowDifference (*compare_rows)(Context&, Splits, Splits);
  // The splits of the items of `inner` among the rows of `outer`.
  Splits (*compose)(Context&, Splits outer, Splits inner);

  // Interval copies.
  void (*tile)(Context&, const TileJob&, int element_bytes, Result&);
  void (*tile_gradient)(Context&, const TileJob&, DType, const void* gradient, void* out);
  // Writes the splits of dimensions from `axis` on; the outer ones are the operands'.
  void (*concat)(Context&, const ConcatJob&, int element_bytes, Result&);
  void (*concat_gradient)(Context&, const ConcatJob&, DType, const void* gradient,
                          const std::vector<void*>& outs);
  // Repeats item r of `data` once for each item in row r of `splits`.
  void (*spread)(Context&, Rows, int element_bytes, void* out);
  void (*repeat)(Context&, Rows, OneOrEach repeats, int element_bytes, Result&);
  void (*slice)(Context&, Rows, OneOrEach start, OneOrEach stop, int element_bytes, Result&);
  void (*mask)(Context&, Rows, const uint8_t* keep, int element_bytes, Result&);
  void (*repeat_gradient)(Context&, Rows, OneOrEach repeats, DType, Items gradient, void* out);
  void (*slice_gradient)(Context&, Rows, OneOrEach start, OneOrEach stop, DType, Items gradient,
                         void* out);
  void (*mask_gradient)(Context&, Rows, const uint8_t* keep, DType, Items gradient, void* out);
  void (*take)(Context&, const TakeJob&, int element_bytes, void* out);
  void (*take_gradient)(Context&, const TakeJob&, DType, const void* gradient, void* out);
  void (*pack)(Context&, const PackJob&, int element_bytes, void* values, uint8_t* mask,
               uint32_t* segment_ids);

  // Segmented reductions and scans. `empty` points to one element in host memory, or is null for 0.
  void (*reduce)(Context&, Rows, DType, Reduction, const void* empty, void* out);
  // Divides item r of `data` by the length of row r.
  void (*divide_by_lengths)(Context&, Rows, DType, void* out);
  void (*find_extreme)(Context&, Rows, DType, bool largest, int64_t* out);
  void (*softmax)(Context&, Rows, DType, bool logarithm, void* out);
  void (*cumsum)(Context&, Rows, DType, bool exclusive, bool reverse, void* out);
  void (*embedding_bag)(Context&, const BagJob&, DType, void* out);

  // Segmented sorts. Each gives int32 places in the row.
  void (*argsort)(Context&, Rows, DType, bool descending, int32_t* out);
  void (*top_k)(Context&, Rows, DType, int64_t k, Result&);
  void (*unique)(Context&, Rows, DType, Result&);
};

const Engine& CpuEngine(Isa isa = ActiveIsa());

// Defined only in CUDA builds.
const Engine& CudaEngine();

}  // namespace ragged_ext

#endif  // KERNELS_CORE_ENGINE_H_
