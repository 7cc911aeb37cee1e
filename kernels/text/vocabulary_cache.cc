#include "kernels/text/vocabulary_cache.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/support/strings.h"

namespace ragged_ext::text {
namespace {

struct CachedVocabulary {
  // While it is held here, its buffer is neither written nor reused, so its address is a key.
  tf::Tensor joined;
  std::shared_ptr<const Vocabulary> built;
};

}  // namespace

std::shared_ptr<const Vocabulary> FindVocabulary(const tf::Tensor& joined,
                                                 const WordPieceOptions& options) {
  if (joined.dims() != 0) Fail<InvalidShape>("the vocabulary must be a scalar");
  // Never destroyed, since kernels may still run while the process exits.
  static auto& mutex = *new std::mutex;
  static auto& entries = *new std::vector<CachedVocabulary>;
  const std::lock_guard<std::mutex> lock(mutex);
  for (const CachedVocabulary& entry : entries) {
    if (entry.joined.data() == joined.data() && entry.built->options() == options) {
      return entry.built;
    }
  }

  // Each graph has its own copy of the tokens.
  const std::string_view tokens = View(*Data<tf::tstring>(joined));
  const auto equal = std::find_if(entries.begin(), entries.end(), [&](const auto& entry) {
    return entry.built->options() == options && entry.built->joined() == tokens;
  });
  const auto built =
      equal != entries.end() ? equal->built : std::make_shared<const Vocabulary>(tokens, options);
  // This frees what deleted tokenizers and graphs have left. The latest few stay, since a dataset
  // makes its graph again for each epoch.
  constexpr size_t kSpared = 3;
  size_t abandoned = 0;
  for (size_t i = entries.size(); i-- > 0;) {
    if (entries[i].joined.RefCountIsOne() && (entries[i].built == built || ++abandoned > kSpared)) {
      entries.erase(entries.begin() + i);
    }
  }
  entries.push_back({joined, built});
  return built;
}

}  // namespace ragged_ext::text
