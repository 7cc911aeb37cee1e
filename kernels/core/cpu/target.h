// Compiles the engine for one instruction set, into the namespace RX_TARGET. The including file
// defines that, RX_VECTOR_BYTES and, beyond the baseline, RX_FEATURES.
#ifndef KERNELS_CORE_CPU_TARGET_H_
#define KERNELS_CORE_CPU_TARGET_H_

#include "kernels/core/algorithms/prelude.h"

#define RX_PRAGMA_TEXT(text) _Pragma(#text)
#define RX_PRAGMA(text) RX_PRAGMA_TEXT(text)

// Vectors never cross into code for another instruction set, so their calling convention is moot.
#pragma GCC diagnostic ignored "-Wpsabi"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifdef RX_FEATURES
#ifdef __clang__
RX_PRAGMA(clang attribute push(__attribute__((target(RX_FEATURES))), apply_to = function))
#else
RX_PRAGMA(GCC target(RX_FEATURES))
#endif
#endif

#include "kernels/core/cpu/loops.h"
#include "kernels/core/cpu/row_sort.h"
#include "kernels/core/cpu/row_unique.h"
#include "kernels/core/cpu/vectors.h"

#include "kernels/core/algorithms/table.h"

#if defined(RX_FEATURES) && defined(__clang__)
#pragma clang attribute pop
#endif

#endif  // KERNELS_CORE_CPU_TARGET_H_
