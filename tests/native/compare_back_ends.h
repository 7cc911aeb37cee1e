// Compares a back end with the CPU's baseline on empty, skewed and large shapes.
#ifndef TESTS_NATIVE_COMPARE_BACK_ENDS_H_
#define TESTS_NATIVE_COMPARE_BACK_ENDS_H_

#include <cstdio>
#include <numeric>
#include <vector>

#include "tests/native/core_cases.h"

namespace ragged_ext::testing {

template <class T>
bool AreClose(const Record& a, const Record& b, double absolute, double relative) {
  for (size_t i = 0; i < a.bytes.size(); i += sizeof(T)) {
    T pair[2];
    std::memcpy(&pair[0], &a.bytes[i], sizeof(T));
    std::memcpy(&pair[1], &b.bytes[i], sizeof(T));
    const double x = RX_TARGET::Load<1>(&pair[0]), y = RX_TARGET::Load<1>(&pair[1]);
    if (x != y && !(std::abs(x - y) <= absolute + relative * std::abs(y))) return false;
  }
  return true;
}

inline bool Agree(const Record& a, const Record& b, const TypeInfo& type, bool exactly) {
  if (a.bytes == b.bytes) return true;
  if (exactly || !a.rounded || a.bytes.size() != b.bytes.size()) return false;
  if (type.dtype == DType::kFloat) return AreClose<float>(a, b, 2e-7, 2e-5);
  if (type.dtype == DType::kDouble) return AreClose<double>(a, b, 1e-15, 1e-12);
  // Half types are summed in float32, and may then round the other way.
  if (type.dtype == DType::kHalf) return AreClose<RX_TARGET::Half>(a, b, 2e-7, 0x1p-10);
  return AreClose<RX_TARGET::BFloat16>(a, b, 2e-7, 0x1p-7);
}

struct RowShape {
  const char* name;
  std::vector<int64_t> lengths;
  int64_t width;
};

// The huge row has `values` values.
inline std::vector<RowShape> RowShapes(int64_t values) {
  std::minstd_rand random;
  const auto lengths = [&](int64_t rows, int64_t longest, int filled_percent = 100) {
    std::vector<int64_t> list(rows);
    for (int64_t& n : list) n = int(random() % 100) < filled_percent ? random() % (longest + 1) : 0;
    return list;
  };
  std::vector<int64_t> skewed = lengths(500, 3);
  skewed[123] = values;
  return {
      {"no rows", {}, 1},
      {"only empty rows", lengths(70, 0), 2},
      {"items of no width", lengths(9, 4), 0},
      {"a few rows", lengths(21, 70), 1},
      {"wide items", {3, 0, 129, 300, 17}, 19},
      {"long rows of wide items", {128, 0, 513, 1, 1100}, 40},
      {"long rows of pairs", {8200, 3, 1025}, 2},
      {"the edges of teams", {8, 9, 31, 32, 33, 0, 127, 128, 129, 1023, 1024, 1025, 2048, 2049}, 1},
      {"the edges of blocks", {4096, 4097, 16384, 1, 16385, 33 << 10}, 1},
      {"more long rows than blocks", lengths(24, 3000), 1},
      {"short rows", lengths(std::min<int64_t>(values / 2, 80'000), 4), 1},
      {"mostly empty rows", lengths(std::min<int64_t>(values, 150'000), 40, 1), 3},
      {"one huge row", skewed, 1}};
}

// Returns the number of results that differ. The baseline's own must be the same bit for bit.
inline int CompareShape(const char* name, Device& device, const RowShape& shape, size_t dtypes) {
  constexpr TypeInfo kTypes[] = {{"float32", DType::kFloat, 4},  {"int64", DType::kInt64, 8},
                                 {"uint8", DType::kUInt8, 1},    {"float16", DType::kHalf, 2},
                                 {"float64", DType::kDouble, 8}, {"int32", DType::kInt32, 4},
                                 {"uint32", DType::kUInt32, 4},  {"uint64", DType::kUInt64, 8},
                                 {"int16", DType::kInt16, 2},    {"bfloat16", DType::kBFloat16, 2}};
  HostDevice baseline(Target::kBaseline, 1);
  int differences = 0;
  for (size_t t = 0; t < std::min(dtypes, std::size(kTypes)); ++t) {
    const auto expected = CoreCases(baseline, shape.lengths, shape.width).Run(kTypes[t]);
    const auto actual = CoreCases(device, shape.lengths, shape.width).Run(kTypes[t]);
    for (size_t i = 0; i < expected.size(); ++i) {
      if (i < actual.size() &&
          Agree(actual[i], expected[i], kTypes[t], device.target() == Target::kBaseline))
        continue;
      std::printf("%s differs: %s, %s, %s\n", name, expected[i].name.c_str(), shape.name,
                  kTypes[t].name);
      ++differences;
    }
  }
  return differences;
}

inline int CompareBackEnds(const char* name, Device& device, int64_t values) {
  int differences = 0;
  for (const RowShape& shape : RowShapes(values)) {
    // Size and dtype meet in few places, so the large shapes get only two dtypes.
    const int64_t items = std::accumulate(shape.lengths.begin(), shape.lengths.end(), int64_t{0});
    differences += CompareShape(name, device, shape, items * shape.width > 10'000 ? 2 : SIZE_MAX);
  }
  std::printf("%s: %d results differ\n", name, differences);
  return differences;
}

}  // namespace ragged_ext::testing

#endif  // TESTS_NATIVE_COMPARE_BACK_ENDS_H_
