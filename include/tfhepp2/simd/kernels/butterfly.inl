// Small discrete Fourier transforms held in registers, one independent transform per lane.

/// `width` complex numbers. In memory the real parts come first, then the imaginary ones.
struct Complex {
  Doubles re, im;
};
inline constexpr std::size_t complex_size = 2 * width;

/// With registers to spare, the compiler is kept from loading a part anew for each use.
TFHEPP2_INLINE Complex load_complex(const double* from) {
  const Complex z{load<Doubles>(from), load<Doubles>(from + width)};
  return registers == 32 ? Complex{opaque(z.re), opaque(z.im)} : z;
}
/// The number in the lane that starts there, for all lanes.
TFHEPP2_INLINE Complex broadcast_lane(const double* from) { return {broadcast(from[0]), broadcast(from[width])}; }
TFHEPP2_INLINE void store_complex(double* to, const Complex& z) {
  store(to, z.re);
  store(to + width, z.im);
}

/// A complex factor, whose parts are each used twice. Where the second use has a copy of its own in memory, the
/// compiler folds every broadcast into its multiplication; a broadcast to a register would take an arithmetic slot.
struct Factor {
  Complex first, second;
};
TFHEPP2_INLINE Factor factor(const Complex& z) { return {z, z}; }

TFHEPP2_INLINE Complex multiply(const Complex& a, const Factor& b) {
  return {multiply_add(-a.im, b.first.im, a.re * b.first.re), multiply_add(a.im, b.second.re, a.re * b.second.im)};
}
TFHEPP2_INLINE Complex multiply_conjugate(const Complex& a, const Factor& b) {
  return {multiply_add(a.im, b.first.im, a.re * b.first.re), multiply_add(-a.re, b.second.im, a.im * b.second.re)};
}
TFHEPP2_INLINE Complex multiply_add(const Complex& a, const Factor& b, const Complex& c) {
  return {multiply_add(-a.im, b.first.im, multiply_add(a.re, b.first.re, c.re)),
          multiply_add(a.im, b.second.re, multiply_add(a.re, b.second.im, c.im))};
}

/// (a, b) becomes (a + w b, a - w b) for w = exp(2 pi i `sixteenths` / 16), or its conjugate.
/// Writing w as c (1 + i t) lets the cosine c ride on the last additions.
template <bool Conjugate>
TFHEPP2_INLINE void butterfly(Complex& a, Complex& b, std::size_t sixteenths) {
  constexpr double cosines[] = {1, 0.92387953251128675613, 0.70710678118654752440, 0.92387953251128675613};
  constexpr double tangent = 0.41421356237309504880;
  const std::size_t rest = sixteenths % 4;
  Complex t = b;
  if (rest == 2) {
    t = Conjugate ? Complex{b.re + b.im, b.im - b.re} : Complex{b.re - b.im, b.im + b.re};
  } else if (rest != 0) {  // 3/16 is a quarter turn less 1/16, which keeps the tangent small
    const Doubles slope = broadcast((rest == 1) != Conjugate ? tangent : -tangent);
    t = {multiply_add(-b.im, slope, b.re), multiply_add(b.re, slope, b.im)};
  }
  for (std::size_t quarter = 0; quarter < (sixteenths + 1) / 4; ++quarter) {
    t = Conjugate ? Complex{t.im, -t.re} : Complex{-t.im, t.re};
  }
  if (rest == 0) {
    b = {a.re - t.re, a.im - t.im};
    a = {a.re + t.re, a.im + t.im};
  } else {
    const Doubles c = broadcast(cosines[rest]);
    b = {multiply_add(-t.re, c, a.re), multiply_add(-t.im, c, a.im)};
    a = {multiply_add(t.re, c, a.re), multiply_add(t.im, c, a.im)};
  }
}

/// Twiddle j > 0 is one number for all lanes.
struct SharedTwiddles {
  const double* table;
  TFHEPP2_INLINE Factor operator[](std::size_t j) const {
    const double* first = table + 4 * j;
    const double* second = first + (width == 8 ? 2 : 0);  // only AVX-512 folds broadcasts
    return {{broadcast(first[0]), broadcast(first[1])}, {broadcast(second[0]), broadcast(second[1])}};
  }
};

/// Twiddle j > 0 differs from lane to lane.
struct LaneTwiddles {
  const double* table;
  TFHEPP2_INLINE Factor operator[](std::size_t j) const { return factor(load_complex(table + (j - 1) * complex_size)); }
};

/// For an inverse transform whose output applies the twiddles itself.
struct NoTwiddles {};

/// Vectors in memory, `Stride` vectors apart.
template <std::size_t Stride, class Double = double>
struct Strided {
  Double* data;
  TFHEPP2_INLINE Complex operator[](std::size_t j) const { return load_complex(data + j * Stride * complex_size); }
  TFHEPP2_INLINE void put(std::size_t j, const Complex& z) const { store_complex(data + j * Stride * complex_size, z); }
};

/// Vectors in registers.
template <std::size_t Count>
struct Held {
  Complex at[Count];
  TFHEPP2_INLINE Complex operator[](std::size_t j) const { return at[j]; }
  TFHEPP2_INLINE void put(std::size_t j, const Complex& z) { at[j] = z; }
};

TFHEPP2_INLINE void transpose(Held<width>& x) {
  Doubles re[width];
  Doubles im[width];
  TFHEPP2_UNROLL
  for (std::size_t i = 0; i < width; ++i) {
    re[i] = x.at[i].re;
    im[i] = x.at[i].im;
  }
  transpose_square(re);
  transpose_square(im);
  TFHEPP2_UNROLL
  for (std::size_t i = 0; i < width; ++i) x.at[i] = {re[i], im[i]};
}

/// One node of a decimation-in-time transform of `Radix` inputs: the `Size` inputs from `First` on, evenly spaced,
/// go to y[0, Size). Inputs are read depth first and outputs leave as they are made, which keeps few registers live.
/// The forward transform multiplies input j by twiddle j; the inverse multiplies output j by its conjugate.
template <bool Inverse, std::size_t Radix, std::size_t Size, std::size_t First, class Out, class In, class Twiddles>
TFHEPP2_INLINE void transform_node(Complex* y, Out& out, const In& in, const Twiddles& twiddles, Lookahead& ahead) {
  constexpr std::size_t half = Size / 2;
  constexpr std::size_t second = First + Radix / Size;
  if constexpr (Size > 2) {
    transform_node<Inverse, Radix, half, First>(y, out, in, twiddles, ahead);
    transform_node<Inverse, Radix, half, second>(y + half, out, in, twiddles, ahead);
  } else if constexpr (Inverse) {
    y[0] = in[First];
    y[1] = in[second];
  } else {  // a + wb, then a - wb as 2a - (a + wb)
    const Complex a = First == 0 ? in[First] : multiply(in[First], twiddles[First]);
    y[0] = multiply_add(in[second], twiddles[second], a);
    y[1] = {multiply_add(a.re, broadcast(2), -y[0].re), multiply_add(a.im, broadcast(2), -y[0].im)};
  }
  if constexpr (Size == 2) tick(ahead);
  TFHEPP2_UNROLL
  for (std::size_t j = 0; j < half; ++j) {
    if constexpr (Inverse || Size > 2) butterfly<Inverse>(y[j], y[j + half], 16 * j / Size);
    if constexpr (Size == Radix && Inverse && !std::is_same_v<Twiddles, NoTwiddles>) {
      out.put(j, j == 0 ? y[j] : multiply_conjugate(y[j], twiddles[j]));
      out.put(j + half, multiply_conjugate(y[j + half], twiddles[j + half]));
    } else if constexpr (Size == Radix) {
      out.put(j, y[j]);
      out.put(j + half, y[j + half]);
    }
  }
}

/// Forward, with twiddle j equal to r^j, this reduces a polynomial modulo the `Radix` factors X^m - r w^t of
/// X^(m Radix) - r^Radix. The inverse undoes that, times `Radix`. `out` may be `in`. Ticks `Radix / 2` times.
template <bool Inverse, std::size_t Radix, class Out, class In, class Twiddles>
TFHEPP2_INLINE void transform(Out&& out, const In& in, const Twiddles& twiddles, Lookahead& ahead) {
  Complex y[Radix];
  transform_node<Inverse, Radix, Radix, 0>(y, out, in, twiddles, ahead);
}
