// The exceptions by which the core refuses a call. The glue turns them into statuses.
#ifndef KERNELS_CORE_ERROR_H_
#define KERNELS_CORE_ERROR_H_

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>

namespace ragged_ext {

struct InvalidInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Invalid input that the operands' shapes alone reveal.
struct InvalidShape : InvalidInput {
  using InvalidInput::InvalidInput;
};

struct OutOfMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Parts>
std::string Join(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <class Error = InvalidInput, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(const Parts&... parts) {
  throw Error(Join(parts...));
}

inline int64_t MultiplySizes(int64_t a, int64_t b) {
  if (a > 0 && b > INT64_MAX / a) Fail("the size ", a, " * ", b, " overflows int64");
  return a * b;
}

inline int64_t AddSizes(int64_t a, int64_t b) {
  if (b > INT64_MAX - a) Fail("the size ", a, " + ", b, " overflows int64");
  return a + b;
}

}  // namespace ragged_ext

#endif  // KERNELS_CORE_ERROR_H_
