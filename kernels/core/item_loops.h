// Mechanisms for families that pair each item with a value of its row. They are apart from
// mechanisms.h, which lists the others, because few families need them.
//
//   ForEachTeam(rows, width, item_work, body)   body(team, row) for rows of at most kTeamItems
//                                               items. A team shares `width` columns: its member
//                                               `rank` of `size` takes every size-th vector.
//   ForEachSpread(rows, row_values, body)       body(first, count, values) on runs that cover the
//                                               items, with each item's row value in `values`
#ifndef KERNELS_CORE_ITEM_LOOPS_H_
#define KERNELS_CORE_ITEM_LOOPS_H_

#include "kernels/core/target.h"

#if RX_GPU
#include "kernels/core/cuda/item_loops.h"
#else
#include "kernels/core/cpu/item_loops.h"
#endif

#endif  // KERNELS_CORE_ITEM_LOOPS_H_
