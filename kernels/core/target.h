// Compiles one source for several back ends, and calls the right copy at run time.
//
// The build compiles each header of kernels/core/ragged once for each target, through unit.cc.
// Code between RX_BEGIN_TARGET and RX_END_TARGET lands in that target's namespace and may use its
// instructions. RX_EXPORT(Name) then lets other code call it as core::Name(context, ...).
#ifndef KERNELS_CORE_TARGET_H_
#define KERNELS_CORE_TARGET_H_

#include <utility>

#include "kernels/core/context.h"
#include "kernels/core/isa.h"

#ifndef RX_TARGET
#define RX_TARGET baseline
#endif

#define RX_PASTE_TOKENS(a, b) a##b
#define RX_PASTE(a, b) RX_PASTE_TOKENS(a, b)
#define RX_QUOTE_TOKENS(...) #__VA_ARGS__
#define RX_QUOTE(...) RX_QUOTE_TOKENS(__VA_ARGS__)
#define RX_PRAGMA(...) _Pragma(RX_QUOTE(__VA_ARGS__))

// A GPU thread works on one value at a time, so it has no vectors.
#define RX_VECTOR_BYTES_gpu 0
#define RX_VECTOR_BYTES_baseline 16
#define RX_VECTOR_BYTES_avx2 32
#define RX_VECTOR_BYTES_avx512 64
#define RX_VECTOR_BYTES RX_PASTE(RX_VECTOR_BYTES_, RX_TARGET)
#define RX_GPU (RX_VECTOR_BYTES == 0)

#if RX_VECTOR_BYTES == 64
#define RX_FEATURES RX_AVX512_FEATURES
#elif RX_VECTOR_BYTES == 32
#define RX_FEATURES RX_AVX2_FEATURES
#endif

#if !defined(RX_FEATURES)
#define RX_ENABLE_FEATURES
#define RX_RESTORE_FEATURES
#elif defined(__clang__)
#define RX_ENABLE_FEATURES \
  RX_PRAGMA(clang attribute push(__attribute__((target(RX_FEATURES))), apply_to = function))
#define RX_RESTORE_FEATURES RX_PRAGMA(clang attribute pop)
#else
#define RX_ENABLE_FEATURES RX_PRAGMA(GCC push_options) RX_PRAGMA(GCC target(RX_FEATURES))
#define RX_RESTORE_FEATURES RX_PRAGMA(GCC pop_options)
#endif

// Includes go outside these, so that code shared with other targets runs on any CPU.
#define RX_BEGIN_TARGET RX_ENABLE_FEATURES namespace ragged_ext::RX_TARGET {
#define RX_END_TARGET \
  }                   \
  RX_RESTORE_FEATURES

#if !RX_GPU
// Vectors never cross into code for another instruction set, so their calling convention is moot.
#pragma GCC diagnostic ignored "-Wpsabi"
#endif

namespace ragged_ext {

// A function's copies, in the order of Target. A build may leave out all but the baseline's.
template <class Function>
struct Exported {
  Function* const* copies[4];

  bool Has(Target target) const { return copies[static_cast<int>(target)] != nullptr; }

  template <class... Arguments>
  auto operator()(Context& context, Arguments&&... arguments) const {
    const Target target = Has(context.target()) ? context.target() : Target::kBaseline;
    return (*copies[static_cast<int>(target)])(context, std::forward<Arguments>(arguments)...);
  }
};

}  // namespace ragged_ext

// Only the header that unit.cc itself includes defines its copies; those it includes in turn are
// other families, which have units of their own.
#ifdef RX_FAMILY
#define RX_DEFINE_AT_DEPTH_1(Name) \
  Name##Type* const RX_PASTE(Name##_, RX_TARGET) = &RX_TARGET::Name;
#else
#define RX_DEFINE_AT_DEPTH_1(Name)
#endif
#define RX_DEFINE_AT_DEPTH_0(Name)
#define RX_DEFINE_AT_DEPTH_2(Name)
#define RX_DEFINE_AT_DEPTH_3(Name)
#define RX_DEFINE_AT_DEPTH_4(Name)
#define RX_DEFINE_AT_DEPTH_5(Name)
#define RX_DEFINE_AT_DEPTH_6(Name)

#define RX_EXPORT(Name)                                                        \
  namespace ragged_ext::core {                                                 \
  using Name##Type = decltype(RX_TARGET::Name);                                \
  extern Name##Type* const Name##_baseline;                                    \
  [[gnu::weak]] extern Name##Type* const Name##_avx2;                          \
  [[gnu::weak]] extern Name##Type* const Name##_avx512;                        \
  [[gnu::weak]] extern Name##Type* const Name##_gpu;                           \
  RX_PASTE(RX_DEFINE_AT_DEPTH_,                                                \
           __INCLUDE_LEVEL__)(Name) inline const Exported<Name##Type> Name = { \
      {&Name##_baseline, &Name##_avx2, &Name##_avx512, &Name##_gpu}};          \
  }                                                                            \
  static_assert(true)

#endif  // KERNELS_CORE_TARGET_H_
