#pragma once

// The FFTW3 back end, for rings that say `using Backend = backend::Fftw`. Link the CMake target tfhepp2::fftw.
// FFTW is under the GPL, and so is a distributed program that links it. No other header includes this one.

#include <fftw3.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/torus.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/poly/decomposition.hpp"
#include "tfhepp2/poly/engine.hpp"

namespace tfhepp2::detail {

inline fftw_complex* as_complex(double* data) { return reinterpret_cast<fftw_complex*>(data); }

/// The plans of each degree that was used. They have no destructor, so they serve keys in static destructors too, and
/// nothing calls FFTW after a program's last `fftw_cleanup`.
class FftwPlans {
 public:
  struct Pair {
    fftw_plan forward = nullptr;
    fftw_plan inverse = nullptr;
  };

  static FftwPlans& get() {
    static auto* const plans = new FftwPlans;
    return *plans;
  }

  /// For polynomials of this degree. FFTW's planner is not thread-safe, so a program that makes plans of its own must
  /// not do so during a first use here.
  Pair of(std::size_t degree) {
    const std::scoped_lock lock(mutex_);
    Pair& pair = pairs_[degree];
    if (pair.forward == nullptr) pair.forward = make(degree, FFTW_BACKWARD);
    if (pair.inverse == nullptr) pair.inverse = make(degree, FFTW_FORWARD);
    return pair;
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [degree, pair] : pairs_) {
      fftw_destroy_plan(pair.forward);
      fftw_destroy_plan(pair.inverse);
    }
    pairs_.clear();
  }

 private:
  static fftw_plan make(std::size_t degree, int sign) {
    Buffer<double> arrays(2 * degree);
    fftw_plan plan = fftw_plan_dft_1d(static_cast<int>(degree / 2), as_complex(arrays.data()),
                                      as_complex(arrays.data() + degree), sign, FFTW_MEASURE);
    if (plan == nullptr) throw Error("FFTW could not plan a transform");
    return plan;
  }

  std::mutex mutex_;
  std::map<std::size_t, Pair> pairs_;
};

/// The negacyclic transform is a fold to N/2 complex numbers, a twist and FFTW's cyclic transform. Its arrays are N
/// doubles, aligned to a cache line.
template <class Torus, std::size_t N, class G, std::size_t Inputs, std::size_t Columns>
class Engine<backend::Fftw, Torus, N, G, Inputs, Columns> {
  static constexpr std::size_t rows = Inputs * G::levels;

 public:
  using Element = double;
  static constexpr std::size_t size = rows * Columns * N;

  Engine(Simd /*simd*/, Workspace& workspace) : scratch_(workspace.borrow<double>((rows + 2) * N)) {}

  void set_entry(double* matrix, std::size_t row, std::size_t column, const Torus* polynomial) {
    double* entry = matrix + (column * rows + row) * N;
    for (std::size_t i = 0; i < N; ++i) entry[i] = to_real(polynomial[i]) * 2 / N;
    forward(entry, entry, scratch_.data());
  }

  template <class Word>
  void add_product(Word* out, const Word* in, const double* matrix, Upcoming /*upcoming*/) {
    double* sum = scratch_.data() + N;
    double* spectra = sum + N;
    decompose_polynomials<G, N>(spectra, std::span(in, Inputs * N),
                                [](auto digit) { return static_cast<double>(digit); });
    for (std::size_t row = 0; row < rows; ++row) forward(spectra + row * N, spectra + row * N, scratch_.data());
    for (std::size_t column = 0; column < Columns; ++column, out += N) {
      std::fill_n(sum, N, 0.0);
      for (const double* digits = spectra; digits != spectra + rows * N; digits += N, matrix += N) {
        for (std::size_t j = 0; j < N; j += 2) {
          sum[j] += digits[j] * matrix[j] - digits[j + 1] * matrix[j + 1];
          sum[j + 1] += digits[j] * matrix[j + 1] + digits[j + 1] * matrix[j];
        }
      }
      inverse(sum, scratch_.data());
      for (std::size_t i = 0; i < N; ++i) {
        const double fraction = sum[i] - static_cast<double>(static_cast<std::int64_t>(sum[i]));
        out[i] += rescale<Word>(static_cast<std::uint64_t>(static_cast<std::int64_t>(fraction * 0x1p63)) << 1U);
      }
    }
  }

 private:
  /// `spectrum` becomes the transform of `reals`, which may be the same array. `scratch` is clobbered.
  void forward(double* spectrum, const double* reals, double* scratch) const {
    for (std::size_t j = 0; j < N / 2; ++j) {
      const double* twist = roots_->at(j);
      scratch[2 * j] = reals[j] * twist[0] - reals[j + N / 2] * twist[1];
      scratch[2 * j + 1] = reals[j] * twist[1] + reals[j + N / 2] * twist[0];
    }
    fftw_execute_dft(plans_.forward, as_complex(scratch), as_complex(spectrum));
  }

  /// Turns a spectrum into N/2 times its polynomial, in place.
  void inverse(double* data, double* scratch) const {
    fftw_execute_dft(plans_.inverse, as_complex(data), as_complex(scratch));
    for (std::size_t j = 0; j < N / 2; ++j) {
      const double* twist = roots_->at(j);
      data[j] = scratch[2 * j] * twist[0] + scratch[2 * j + 1] * twist[1];
      data[j + N / 2] = scratch[2 * j + 1] * twist[0] - scratch[2 * j] * twist[1];
    }
  }

  DefaultFloatingPoint environment_;
  const Roots<N>* roots_ = &Roots<N>::get();
  FftwPlans::Pair plans_ = FftwPlans::get().of(N);
  Workspace::Loan<double> scratch_;
};

}  // namespace tfhepp2::detail

namespace tfhepp2 {

/// Destroys the library's FFTW plans. `fftw_cleanup` invalidates every plan of a process and FFTW cannot report that,
/// so call this before it if the back end is used again afterwards. Keys stay valid, and the next use plans anew. No
/// other thread may be using the back end meanwhile.
inline void release_fftw_plans() { detail::FftwPlans::get().release(); }

}  // namespace tfhepp2
