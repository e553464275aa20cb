#pragma once

#include "tfhepp2/random/key_stream.hpp"

namespace test {

/// Until the end of the scope, the library runs as on a CPU without AES instructions, if `hide` is set.
class HiddenAesInstructions {
 public:
  explicit HiddenAesInstructions(bool hide) : before_(tfhepp2::detail::uses_aes_instructions()) {
    tfhepp2::detail::uses_aes_instructions() = before_ && !hide;
  }
  HiddenAesInstructions(const HiddenAesInstructions&) = delete;
  HiddenAesInstructions& operator=(const HiddenAesInstructions&) = delete;
  ~HiddenAesInstructions() { tfhepp2::detail::uses_aes_instructions() = before_; }

 private:
  bool before_;
};

}  // namespace test
