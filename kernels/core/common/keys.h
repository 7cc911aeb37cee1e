// Values of every dtype as integers, by which they are ordered and compared.
#ifndef KERNELS_CORE_COMMON_KEYS_H_
#define KERNELS_CORE_COMMON_KEYS_H_

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "kernels/core/common/hash.h"
#include "kernels/core/common/numbers.h"
#include "kernels/core/target.h"

RX_BEGIN_TARGET

// Maps numbers to signed integers in the same order. Both zeros get one key, and NaN the largest.
template <class Bits>
struct NumberKeys {
  using Key = SignedLike<Bits>;
  static constexpr bool kExact = true;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  const Bits* values;
  Bits infinity;  // Zero for integers.
  Bits flip;      // The sign bit for unsigned integers.

  RX_HD Key operator()(int64_t i) const {
    const Bits bits = values[i];
    if (infinity == 0) return static_cast<std::make_signed_t<Bits>>(bits ^ flip);
    const Key size = Min<Key>(bits & ~kSign, infinity + 1);
    const Key negative = -Key((bits >= kSign) & (size <= Key(infinity)));
    return (size ^ negative) - negative;
  }
  // Something that is ordered exactly as the value is.
  RX_HD Key Exact(int64_t i) const { return (*this)(i); }
  RX_HD bool Equal(int64_t i, int64_t j) const { return (*this)(i) == (*this)(j); }
  RX_HD uint64_t AddToHash(uint64_t hash, int64_t i) const { return Hash(hash, (*this)(i)); }
};

#if !RX_GPU
// Maps strings to their first eight bytes, which leaves ties to settle. Only a CPU has strings.
struct StringKeys {
  using Key = int64_t;
  static constexpr bool kExact = false;
  const std::string_view* values;

  // Eight bytes of string i, with zeros past its end. Lengths are too random for a branch.
  uint64_t Word(int64_t i, size_t at) const {
    const char* bytes = values[i].data() + at;
    const size_t size = Min<size_t>(values[i].size() - at, 8);
#if RX_VECTOR_BYTES == 64
    return BitCast<Vec<uint64_t, 2>>(LoadFirst<16>(bytes, size))[0];
#else
    // Two words that may overlap cover four to eight bytes, and three bytes cover fewer.
    static constexpr uint8_t kZeros[4] = {};
    const auto bytes_if = [bytes](bool wanted) {
      const uintptr_t zeros = reinterpret_cast<uintptr_t>(kZeros);
      return reinterpret_cast<const uint8_t*>(
          zeros ^ ((zeros ^ reinterpret_cast<uintptr_t>(bytes)) & -uintptr_t{wanted}));
    };
    const uint8_t *words = bytes_if(size >= 4), *few = bytes_if(size > 0);
    const size_t second = (size - 4) & -size_t{size >= 4}, last = size - (size > 0);
    uint32_t low, high;
    memcpy(&low, words, 4);
    memcpy(&high, words + second, 4);
    return low | uint64_t{high} << 8 * second | few[0] | uint64_t{few[size / 2]} << size / 2 * 8 |
           uint64_t{few[last]} << 8 * last;
#endif
  }

  Key operator()(int64_t i) const { return __builtin_bswap64(Word(i, 0)) ^ (uint64_t{1} << 63); }
  std::string_view Exact(int64_t i) const { return values[i]; }
  bool Equal(int64_t i, int64_t j) const { return values[i] == values[j]; }

  uint64_t AddToHash(uint64_t hash, int64_t i) const {
    const size_t size = values[i].size();
    // Two words are always taken, since whether a token needs both is too random for a branch.
    hash = Hash(Hash(Hash(hash, size), Word(i, 0)), Word(i, Min<size_t>(size, 8)));
    for (size_t at = 16; at < size; at += 8) hash = Hash(hash, Word(i, at));
    return hash;
  }
};
#endif

template <class Visit>
void VisitKeys(const void* data, DType dtype, const Visit& visit) {
  const auto numbers = [&](auto infinity, bool is_unsigned) {
    using Keys = NumberKeys<decltype(infinity)>;
    const decltype(infinity) flip = is_unsigned ? Keys::kSign : 0;
    visit(Keys{static_cast<const decltype(infinity)*>(data), infinity, flip});
  };
  switch (dtype) {
    case DType::kInt8:
    case DType::kUInt8:
      return numbers(uint8_t{0}, dtype == DType::kUInt8);
    case DType::kInt16:
    case DType::kUInt16:
      return numbers(uint16_t{0}, dtype == DType::kUInt16);
    case DType::kInt32:
    case DType::kUInt32:
      return numbers(uint32_t{0}, dtype == DType::kUInt32);
    case DType::kInt64:
    case DType::kUInt64:
      return numbers(uint64_t{0}, dtype == DType::kUInt64);
    case DType::kHalf:
      return numbers(uint16_t{0x7c00}, false);
    case DType::kBFloat16:
      return numbers(uint16_t{0x7f80}, false);
    case DType::kFloat:
      return numbers(uint32_t{0x7f800000}, false);
    case DType::kDouble:
      return numbers(uint64_t{0x7ff} << 52, false);
    case DType::kStringView:
#if !RX_GPU
      return visit(StringKeys{static_cast<const std::string_view*>(data)});
#else
      Fail("strings are sorted on the CPU only");
#endif
  }
}

RX_END_TARGET

#endif  // KERNELS_CORE_COMMON_KEYS_H_
