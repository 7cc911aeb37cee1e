// What the native text tests share. It needs no ICU.
#ifndef TESTS_NATIVE_TEXT_EXPECT_H_
#define TESTS_NATIVE_TEXT_EXPECT_H_

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <string_view>

// Ends the test, showing the input's bytes, unless the condition holds.
inline void Expect(bool condition, std::string_view what, std::string_view input) {
  if (condition) return;
  std::fprintf(stderr, "FAILED: %.*s, on the %zu bytes\n", static_cast<int>(what.size()),
               what.data(), input.size());
  for (const unsigned char byte : input.substr(0, 400)) std::fprintf(stderr, "\\x%02x", byte);
  std::fprintf(stderr, "\n");
  std::_Exit(1);
}

// RAGGED_EXT_FUZZ multiplies the number of generated inputs, for a longer search.
inline int Rounds(int usual) {
  const char* factor = std::getenv("RAGGED_EXT_FUZZ");
  return usual * (factor != nullptr ? std::atoi(factor) : 1);
}

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}
  size_t Below(size_t limit) { return engine_() % limit; }

  template <class Items>
  auto Pick(const Items& items) {
    return items[Below(std::size(items))];
  }

 private:
  std::mt19937 engine_;
};

// A copy with no terminator or slack, so that AddressSanitizer sees every read past its ends.
class ExactBytes {
 public:
  explicit ExactBytes(std::string_view text) : bytes_(new char[text.size()]), size_(text.size()) {
    std::copy(text.begin(), text.end(), bytes_.get());
  }
  operator std::string_view() const { return {bytes_.get(), size_}; }

 private:
  std::unique_ptr<char[]> bytes_;
  size_t size_;
};

#endif  // TESTS_NATIVE_TEXT_EXPECT_H_
