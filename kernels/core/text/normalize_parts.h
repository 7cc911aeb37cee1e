// Normalizes long strings part by part, on all threads.
#ifndef KERNELS_CORE_TEXT_NORMALIZE_PARTS_H_
#define KERNELS_CORE_TEXT_NORMALIZE_PARTS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/context.h"
#include "kernels/core/text/form.h"
#include "kernels/core/text/parts.h"

namespace ragged_ext::text {

// The results wait here until the caller has allocated them. They do not depend on the cuts.
class NormalizedParts {
 public:
  struct Text {
    int64_t row;
    size_t size = 0;
    bool changed = false;
    char* target = nullptr;  // The caller sets it, for each text that it wants written.
    int64_t first_part = 0, end_part = 0;
  };

  // `parts` were cut by Form::CanCutBefore. Threads tell `reserve` of results that grow.
  NormalizedParts(Context& context, const Form& form, const Parts& parts, bool with_maps,
                  const std::function<void(size_t)>& reserve);

  std::vector<Text>& texts() { return texts_; }

  void Write() const;
  std::string Map(const Text& text) const;

 private:
  struct Result {
    bool changed = false;
    std::string_view output;
    std::string overflow, map;
    size_t kept_at_end = 0;  // The source's bytes after the last edit.
    size_t text = 0, offset = 0;
  };

  Context& context_;
  const Parts& parts_;
  std::vector<Result> results_;
  std::vector<Text> texts_;
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_NORMALIZE_PARTS_H_
