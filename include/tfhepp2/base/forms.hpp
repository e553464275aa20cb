#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace tfhepp2::detail {

/// The forms in which kernels use something that never changes, each made when it is first asked for. It takes no lock,
/// so threads that ask at once may each make one, of which they all get the first.
class Forms {
 public:
  Forms() = default;
  Forms(const Forms&) = delete;
  Forms& operator=(const Forms&) = delete;
  ~Forms() {
    for (const Entry* entry = first_.load(); entry != nullptr;) delete std::exchange(entry, entry->next);
  }

  /// Each type of `make` has a form of its own.
  template <class Make>
  const auto& get(const Make& make) const {
    using Form = decltype(make());
    static char tag = 0;  // only its address counts
    std::unique_ptr<Entry> own;
    for (const Entry* first = first_.load();;) {
      for (const Entry* entry = first; entry != nullptr; entry = entry->next) {
        if (entry->tag == &tag) return *static_cast<const Form*>(entry->form.get());
      }
      if (!own) own = std::make_unique<Entry>(Entry{&tag, std::make_shared<const Form>(make()), nullptr});
      own->next = first;
      if (first_.compare_exchange_strong(first, own.get())) first = own.release();
    }
  }

 private:
  struct Entry {
    const void* tag;
    std::shared_ptr<const void> form;
    const Entry* next;
  };

  mutable std::atomic<const Entry*> first_ = nullptr;
};

}  // namespace tfhepp2::detail
