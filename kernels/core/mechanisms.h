// The seam between the op families and the devices. Each back end has all of these functions, and
// runs them in the way that suits its hardware. All take a Context first.
//
// Check (check.h). A GPU only records a fault, and runs no later kernel; the host throws when it
// next waits. So an `explain`, which throws the error, must own what it captures.
//   RefuseAny(count, is_fault, explain)       explain(i) for the first i that is a fault
//   CheckedMax(count, size, bound, explain)   the largest size, or on a GPU `bound`; a size of
//                                             INT64_MAX is a fault
//   BeginCheck, EndCheck(log, explain)        for a loop that calls log.Report(i) as it works
//   FetchLater(value).Get()                   brings a number to the host; one wait serves all
//   FindFirst(count, found)                   the first such index or -1; it waits
//   FinishChecks                              throws what is still to be thrown
//
// Interval copy (copy.h).
//   CopyUnits(rows, width, plan, out)         see common/plan.h, and copy_rows.h for the entry
//
// Reduce (reduce.h, scatter.h). See common/passes.h.
//   ReduceRows(rows, width, store, passes...)            stores the last total of each row
//   ReduceAndMapRows(rows, width, out, map, passes...)   stores map(cursor, totals...) for each
//                                                        element
//   ScatterAdd(rows, width, terms, target_of, distinct, out, count)
//       adds each term to out[target_of(row, item, column)], unless that is negative. Rows share
//       no target, and with `distinct` no terms do.
//   ScatterItems(rows, width, row_items, factor, targets, out, count)
//       out[t] is the sum of factor(row, item) * row_items[row] over the items whose target is t
//   OverlayPlan (overlay.h)   the CPU's own way to reduce across rows
//
// Scan (scan.h).
//   PrefixSum(count, length, splits)          the splits of rows with these lengths
//   ScanRows(input, exclusive, reverse, out)  running sums within rows
//
// Sort (sort.h, duplicates.h). See common/keys.h.
//   SortRows(rows, keys, descending, wanted, out)     each row's first `wanted` indices in stable
//                                                     order
//   GroupByKey(key_of, count, groups, order, splits)  the indices that have key 0, then 1, ...
//   FindDuplicates(rows, width, keys, out)            an item's index in its row if it is the first
//                                                     of its value, or else the negative step to
//                                                     that one
//
// For the bookkeeping between those there are plain loops (loops.h): ForEach, ForEachItem,
// ForEachItemBlock (see common/block.h) and ForEachRun, with AtomicMax and SetFlag, and Upload for
// a table of the host's.
#ifndef KERNELS_CORE_MECHANISMS_H_
#define KERNELS_CORE_MECHANISMS_H_

#include "kernels/core/target.h"

#if RX_GPU
#include "kernels/core/cuda/check.h"
#include "kernels/core/cuda/copy.h"
#include "kernels/core/cuda/duplicates.h"
#include "kernels/core/cuda/loops.h"
#include "kernels/core/cuda/radix.h"
#include "kernels/core/cuda/reduce.h"
#include "kernels/core/cuda/scan.h"
#include "kernels/core/cuda/scatter.h"
#include "kernels/core/cuda/sort.h"
#else
#include "kernels/core/cpu/check.h"
#include "kernels/core/cpu/copy.h"
#include "kernels/core/cpu/duplicates.h"
#include "kernels/core/cpu/loops.h"
#include "kernels/core/cpu/overlay.h"
#include "kernels/core/cpu/reduce.h"
#include "kernels/core/cpu/scan.h"
#include "kernels/core/cpu/scatter.h"
#include "kernels/core/cpu/sort.h"
#endif

#endif  // KERNELS_CORE_MECHANISMS_H_
