// Unicode lowercasing, by ICU's rules.
#ifndef KERNELS_CORE_TEXT_CASING_H_
#define KERNELS_CORE_TEXT_CASING_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace ragged_ext::text {

enum class Casing { kKeep, kLower, kLowerTurkic, kLowerLithuanian };
constexpr int kCasings = 4;

constexpr int32_t kCapitalSigma = 0x03A3, kFinalSigma = 0x03C2;

// `locale` is empty, "tr", "az" or "lt".
Casing FindCasing(bool lowercase, std::string_view locale);

// Whether the marks after a capital I or J can change its lowercase.
inline bool DependsOnMarks(Casing casing) { return casing > Casing::kLower; }

// Lowers the text as a whole, so a sigma that stands alone is not a final one.
std::string Lower(std::string_view text, Casing casing);

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_CASING_H_
