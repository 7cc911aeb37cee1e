// Row boundaries, in the one form that every algorithm reads.
#ifndef KERNELS_CORE_SPLITS_H_
#define KERNELS_CORE_SPLITS_H_

#include <cstdint>

#ifdef __CUDACC__
#define RX_HD __host__ __device__
#else
#define RX_HD
#endif

namespace ragged_ext {

// Divides `items` items into `rows` rows. Those made from users' input have been checked.
struct Splits {
  const int64_t* data = nullptr;  // Null when every row has the length `longest`.
  int64_t rows = 0;
  int64_t items = 0;
  int64_t longest = 0;  // No row is longer.

  RX_HD static Splits Uniform(int64_t rows, int64_t length) {
    return {nullptr, rows, rows * length, length};
  }

  RX_HD int64_t operator[](int64_t row) const { return data ? data[row] : row * longest; }
  RX_HD int64_t Length(int64_t row) const { return data ? data[row + 1] - data[row] : longest; }

  // The row that holds `item`, which is known to be one of `first` to `last`.
  RX_HD int64_t RowOf(int64_t item, int64_t first, int64_t last) const {
    if (!data) return item / longest;
    while (first < last) {
      const int64_t middle = first + (last - first + 1) / 2;
      if (data[middle] <= item) {
        first = middle;
      } else {
        last = middle - 1;
      }
    }
    return first;
  }
  RX_HD int64_t RowOf(int64_t item) const { return RowOf(item, 0, rows - 1); }
};

}  // namespace ragged_ext

#endif  // KERNELS_CORE_SPLITS_H_
