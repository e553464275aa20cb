#pragma once

// An optional member with a wrong name would be ignored, and its default taken in silence. So the likely misspellings
// are refused. A member counts as one only if it holds the right kind of thing and disagrees with the right name, so a
// struct may keep helpers of its own under any name.

#include <concepts>
#include <cstddef>
#include <type_traits>

#include "tfhepp2/params/shapes.hpp"

namespace tfhepp2::detail {

template <class T>
concept IsRotationTag = requires { T::key_format; };
template <class T>
concept IsSecretTag = requires { SecretShape(T::shape); };
template <class T>
concept IsBackendTag = requires { T::exact; };
template <class T>
concept IsGadget = requires { T::base_bits + T::levels; };
template <class T>
concept IsSet = requires { typename T::RotationGadget; };

// Each takes the name as a type and as a value. A struct finds its own name and those of its bases among its members.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TFHEPP2_NOT_FOR_TYPE(wrong, right, Kind) \
  static_assert(                                                                                             \
      !requires { requires Kind<std::remove_cvref_t<decltype(P::wrong)>>; } &&                               \
          (!requires { requires Kind<typename P::wrong> && !std::is_base_of_v<typename P::wrong, P>; } ||    \
           requires { requires std::same_as<typename P::wrong, typename P::right>; }),                       \
      "the member " #wrong " of this parameter struct would be ignored: write using " #right " = ...")

#define TFHEPP2_NOT_FOR_VALUE(wrong, right, Type) \
  static_assert((!requires { requires std::convertible_to<decltype(P::wrong), Type>; } ||                    \
                 requires { requires P::wrong == P::right; }) &&                                             \
                    (!requires { requires std::convertible_to<typename P::wrong, Type>; } ||                 \
                     requires { requires std::same_as<const typename P::wrong, decltype(P::right)>; }),      \
                "the member " #wrong " of this parameter struct would be ignored: write static constexpr " #Type " " #right " = ...")
// NOLINTEND(bugprone-macro-parentheses)

/// For an LWE or a ring struct.
template <class P>
struct SampleSpelling {
  TFHEPP2_NOT_FOR_TYPE(Secret, Secret, IsSecretTag);
  TFHEPP2_NOT_FOR_TYPE(secret, Secret, IsSecretTag);
  TFHEPP2_NOT_FOR_TYPE(Secrets, Secret, IsSecretTag);
  TFHEPP2_NOT_FOR_TYPE(SecretKey, Secret, IsSecretTag);
  TFHEPP2_NOT_FOR_TYPE(Backend, Backend, IsBackendTag);
  TFHEPP2_NOT_FOR_TYPE(backend, Backend, IsBackendTag);
  TFHEPP2_NOT_FOR_TYPE(BackEnd, Backend, IsBackendTag);
};

template <class P>
struct GadgetSpelling {
  TFHEPP2_NOT_FOR_VALUE(KeyWords, key_words, KeyWords);
  TFHEPP2_NOT_FOR_VALUE(keywords, key_words, KeyWords);
  TFHEPP2_NOT_FOR_VALUE(key_word, key_words, KeyWords);
  TFHEPP2_NOT_FOR_VALUE(KeyRows, key_rows, KeyRows);
  TFHEPP2_NOT_FOR_VALUE(keyrows, key_rows, KeyRows);
  TFHEPP2_NOT_FOR_VALUE(key_row, key_rows, KeyRows);
  TFHEPP2_NOT_FOR_VALUE(Masks, masks, Masks);
  TFHEPP2_NOT_FOR_VALUE(mask, masks, Masks);
};

template <class P>
struct SetSpelling {
  TFHEPP2_NOT_FOR_TYPE(Rotation, Rotation, IsRotationTag);
  TFHEPP2_NOT_FOR_TYPE(rotation, Rotation, IsRotationTag);
  TFHEPP2_NOT_FOR_TYPE(Rotations, Rotation, IsRotationTag);
  TFHEPP2_NOT_FOR_TYPE(BlindRotation, Rotation, IsRotationTag);
  TFHEPP2_NOT_FOR_TYPE(RotationStrategy, Rotation, IsRotationTag);
  TFHEPP2_NOT_FOR_TYPE(trace_gadget, TraceGadget, IsGadget);
  TFHEPP2_NOT_FOR_TYPE(Trace, TraceGadget, IsGadget);
  TFHEPP2_NOT_FOR_TYPE(TraceGadgets, TraceGadget, IsGadget);
  TFHEPP2_NOT_FOR_TYPE(scheme_switch_gadget, SchemeSwitchGadget, IsGadget);
  TFHEPP2_NOT_FOR_TYPE(SchemeSwitchingGadget, SchemeSwitchGadget, IsGadget);
  TFHEPP2_NOT_FOR_TYPE(trgsw_gadget, TrgswGadget, IsGadget);
  TFHEPP2_NOT_FOR_TYPE(TRGSWGadget, TrgswGadget, IsGadget);
  TFHEPP2_NOT_FOR_TYPE(circuit_set, CircuitSet, IsSet);
  TFHEPP2_NOT_FOR_TYPE(Circuit, CircuitSet, IsSet);
  TFHEPP2_NOT_FOR_TYPE(CircuitSets, CircuitSet, IsSet);
  TFHEPP2_NOT_FOR_TYPE(CircuitParams, CircuitSet, IsSet);
  TFHEPP2_NOT_FOR_VALUE(order, order, Order);
  TFHEPP2_NOT_FOR_VALUE(Order, order, Order);
  TFHEPP2_NOT_FOR_VALUE(ordering, order, Order);
  TFHEPP2_NOT_FOR_VALUE(compensation, compensation, Compensation);
  TFHEPP2_NOT_FOR_VALUE(Compensation, compensation, Compensation);
  TFHEPP2_NOT_FOR_VALUE(mean_compensation, compensation, Compensation);
  TFHEPP2_NOT_FOR_VALUE(share_ring_key, shares_ring_key, bool);
  TFHEPP2_NOT_FOR_VALUE(shared_ring_key, shares_ring_key, bool);
  TFHEPP2_NOT_FOR_VALUE(SwitchedModulus, switched_modulus, std::size_t);
  TFHEPP2_NOT_FOR_VALUE(switch_modulus, switched_modulus, std::size_t);
  TFHEPP2_NOT_FOR_VALUE(switching_modulus, switched_modulus, std::size_t);
};

#undef TFHEPP2_NOT_FOR_VALUE
#undef TFHEPP2_NOT_FOR_TYPE

}  // namespace tfhepp2::detail
