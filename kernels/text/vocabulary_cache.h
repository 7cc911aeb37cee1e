// Builds each vocabulary once for the process, however many kernels, graphs and threads use it.
#ifndef KERNELS_TEXT_VOCABULARY_CACHE_H_
#define KERNELS_TEXT_VOCABULARY_CACHE_H_

#include <memory>

#include "kernels/core/text/vocabulary.h"
#include "tensorflow/core/framework/tensor.h"

namespace ragged_ext::text {

// `joined` is a string scalar. Safe to call from any thread.
std::shared_ptr<const Vocabulary> FindVocabulary(const tensorflow::Tensor& joined,
                                                 const WordPieceOptions& options);

}  // namespace ragged_ext::text

#endif  // KERNELS_TEXT_VOCABULARY_CACHE_H_
