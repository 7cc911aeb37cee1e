// Fills string tensors with fewer allocations than one for each string.
#ifndef KERNELS_SUPPORT_STRING_WRITER_H_
#define KERNELS_SUPPORT_STRING_WRITER_H_

#include <atomic>
#include <cstring>
#include <new>
#include <string_view>

#include "kernels/support/strings.h"
#include "tensorflow/core/platform/tstring.h"

namespace ragged_ext::text {

// Memory that strings share. They are views that count references, so it lasts as long as any of
// them or of their copies. tstring::owner would take a second allocation.
class SharedBlock {
 public:
  // The caller must lend it to exactly `users` strings.
  static SharedBlock* New(size_t bytes, int users) {
    return new (::operator new(sizeof(SharedBlock) + bytes)) SharedBlock(users);
  }

  char* bytes() { return reinterpret_cast<char*>(this + 1); }

  void Lend(tf::tstring& string, const char* start, size_t size) {
    TF_TString& raw = reinterpret_cast<TF_TString&>(string);
    TF_TString_Dealloc(&raw);
    raw.u.view = {TF_TString_ToInternalSizeT(size, TF_TSTR_VIEW), start, &owner_};
  }

 private:
  explicit SharedBlock(int users) : owner_{Ref, Unref, this}, references_(users) {}

  static void Ref(TStringOwnerCApi* owner) { ++static_cast<SharedBlock*>(owner->obj)->references_; }

  static bool Unref(TStringOwnerCApi* owner) {
    if (--static_cast<SharedBlock*>(owner->obj)->references_ > 0) return false;
    ::operator delete(owner->obj);
    return true;
  }

  TStringOwnerCApi owner_;
  std::atomic<int64_t> references_;
};

// Neighbours share a block. Blocks are small, since one string that is kept keeps its whole block.
class StringWriter {
 public:
  // As Assign, but the string may be written as late as the next Flush. `text` must last till then.
  void Write(tf::tstring& string, std::string_view text, size_t readable) {
    if (!IsShared(text)) return Assign(string, text, readable);
    MakeRoom(text);
    Add(string, text);
  }

  // As Write, for text that does not last.
  void WriteCopy(tf::tstring& string, std::string_view text, size_t readable) {
    if (!IsShared(text)) return Assign(string, text, readable);
    MakeRoom(text);
    Add(string, {copies_ + bytes_, text.copy(copies_ + bytes_, text.size())});
  }

  void Flush() {
    if (count_ == 1) {
      Assign(*waiting_[0].string, {waiting_[0].text, waiting_[0].size}, 0);
    } else if (count_ > 1) {
      Share(*SharedBlock::New(bytes_, count_));
    }
    bytes_ = count_ = 0;
  }

 private:
  static constexpr size_t kBlockBytes = 4096;
  static constexpr int kBlockStrings = 16;

  static bool IsShared(std::string_view text) {
    return text.size() >= kInlineBytes && text.size() < kBlockBytes / 2;
  }

  void MakeRoom(std::string_view text) {
    if (count_ == kBlockStrings || bytes_ + text.size() >= kBlockBytes) Flush();
  }

  void Add(tf::tstring& string, std::string_view text) {
    waiting_[count_++] = {&string, text.data(), text.size()};
    bytes_ += text.size() + 1;
  }

  void Share(SharedBlock& block) const {
    char* out = block.bytes();
    for (int i = 0; i < count_; ++i) {
      const auto [string, text, size] = waiting_[i];
      std::memcpy(out, text, size);
      out[size] = '\0';
      block.Lend(*string, out, size);
      out += size + 1;
    }
  }

  struct {
    tf::tstring* string;
    const char* text;
    size_t size;
  } waiting_[kBlockStrings];
  int count_ = 0;
  size_t bytes_ = 0;
  char copies_[kBlockBytes];
};

}  // namespace ragged_ext::text

#endif  // KERNELS_SUPPORT_STRING_WRITER_H_
