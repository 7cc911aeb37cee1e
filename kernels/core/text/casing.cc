#include "kernels/core/text/casing.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>

#include "kernels/core/error.h"
#include "kernels/core/text/utf8.h"

namespace ragged_ext::text {

Casing FindCasing(bool lowercase, std::string_view locale) {
  if (locale.empty()) return lowercase ? Casing::kLower : Casing::kKeep;
  if (!lowercase) Fail("the locale \"", locale, "\" needs lowercase=True");
  if (locale == "tr" || locale == "az") return Casing::kLowerTurkic;
  if (locale == "lt") return Casing::kLowerLithuanian;
  Fail("unknown locale \"", locale, "\"");
}

std::string Lower(std::string_view text, Casing casing) {
  if (casing == Casing::kKeep) return std::string(text);
  CheckStringBytes(text.size(), "a normalized string");
  const char* const locale = casing == Casing::kLowerTurkic       ? "tr"
                             : casing == Casing::kLowerLithuanian ? "lt"
                                                                  : "";
  std::string lowered;
  icu::StringByteSink<std::string> sink(&lowered);
  UErrorCode status = U_ZERO_ERROR;
  icu::CaseMap::utf8ToLower(locale, 0, icu::StringPiece(text.data(), text.size()), sink, nullptr,
                            status);
  if (U_FAILURE(status)) Fail("ICU could not lowercase the text: ", u_errorName(status));
  return lowered;
}

}  // namespace ragged_ext::text
