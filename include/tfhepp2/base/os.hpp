#pragma once

// All that the library asks of the operating system beyond standard C++. A port supplies these, in `detail::os`:
//
//     process_id()                     tells a forked child from its parent
//     fill_with_entropy(bytes)         throws `EntropyError` if the system has none
//     prefer_huge_pages(memory, size)  a hint
//     errors_go_to_terminal()          whether the standard error stream is one
//     has_text_mode                    whether a file stream that is not binary changes the bytes
//     has_fork, on_fork(in_child)      the function is called in every child that is forked from then on
//     PipeSignalBlock                  in its scope, writing to a closed pipe fails and does not end the process
//     AtomicFile                       `write` and `commit`; readers see the old contents or the new, and never a part.
//                                      No other save comes between `commit`'s check of the old file and its end
//
// Only io/save.inl needs the last, and it includes os/posix_file.hpp itself.

#ifdef _WIN32
#include "tfhepp2/base/os/windows.hpp"
#else
#include "tfhepp2/base/os/posix.hpp"
#endif
