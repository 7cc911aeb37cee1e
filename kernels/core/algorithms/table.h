// Defines RX_TARGET::kEngine. A back end includes this after its loops, vectors and row sort.
#ifndef KERNELS_CORE_ALGORITHMS_TABLE_H_
#define KERNELS_CORE_ALGORITHMS_TABLE_H_

#include "kernels/core/algorithms/concat.h"
#include "kernels/core/algorithms/cumsum.h"
#include "kernels/core/algorithms/embedding_bag.h"
#include "kernels/core/algorithms/pack.h"
#include "kernels/core/algorithms/repeat.h"
#include "kernels/core/algorithms/select.h"
#include "kernels/core/algorithms/softmax.h"
#include "kernels/core/algorithms/sort.h"
#include "kernels/core/algorithms/statistics.h"
#include "kernels/core/algorithms/structure.h"
#include "kernels/core/algorithms/take.h"
#include "kernels/core/algorithms/tile.h"
#include "kernels/core/algorithms/unique.h"

namespace ragged_ext::RX_TARGET {

extern const Engine kEngine;
const Engine kEngine = {
    CheckSplits,   CheckTwins,     WriteSplits, CompareRows,  Compose, Tile,   TileGradient,
    Concat,        ConcatGradient, Spread,      Repeat,       Slice,   Mask,   RepeatGradient,
    SliceGradient, MaskGradient,   Take,        TakeGradient, Pack,    Reduce, DivideByLengths,
    FindExtreme,   Softmax,        Cumsum,      EmbeddingBag, Argsort, TopK,   Unique,
};

}  // namespace ragged_ext::RX_TARGET

#endif  // KERNELS_CORE_ALGORITHMS_TABLE_H_
