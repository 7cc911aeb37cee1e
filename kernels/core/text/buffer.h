// Scratch memory for loops that write through a bare pointer.
#ifndef KERNELS_CORE_TEXT_BUFFER_H_
#define KERNELS_CORE_TEXT_BUFFER_H_

#include <algorithm>
#include <cstddef>
#include <memory>

namespace ragged_ext::text {

// Unlike a vector, it leaves its elements uninitialized, and starts with room of its own.
template <class T, size_t kInline>
class Buffer {
 public:
  Buffer() {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  T* data() const { return data_; }

  // Makes room for `more` elements after `cursor`, keeping those before it. Returns the cursor.
  T* Room(T* cursor, size_t more) {
    return __builtin_expect(static_cast<size_t>(end_ - cursor) >= more, true) ? cursor
                                                                              : Grow(cursor, more);
  }

 private:
  [[gnu::noinline]] T* Grow(T* cursor, size_t more) {
    const size_t used = cursor - data_, capacity = 2 * (used + more);
    std::unique_ptr<T[]> larger(new T[capacity]);
    std::copy_n(data_, used, larger.get());
    heap_ = std::move(larger);
    data_ = heap_.get();
    end_ = data_ + capacity;
    return data_ + used;
  }

  T* data_ = inline_;
  T* end_ = inline_ + kInline;
  std::unique_ptr<T[]> heap_;
  T inline_[kInline];
};

}  // namespace ragged_ext::text

#endif  // KERNELS_CORE_TEXT_BUFFER_H_
