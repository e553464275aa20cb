#pragma once

#include <cstddef>
#include <span>

#include "tfhepp2/lut/tree.hpp"

namespace tfhepp2 {
namespace detail {

/// One tree on several inputs, level by level. Only what a rotation gives is stored; the rest is formed when it is
/// read.
template <class P, class Packing>
class TreeRun {
  using Ring = typename P::Ring;
  using Sample = OutputTlwe<P>;
  using Kind = TreePlan::Kind;
  static constexpr unsigned bits = table_bits<P>;

 public:
  TreeRun(const Tree<P>& tree, const BootstrapKey<P>& key, const Packing& packing, std::span<const Sample> in,
          Workspace& workspace)
      : tree_(&tree),
        key_(&key),
        packing_(&packing),
        count_(in.size() / tree.inputs()),
        digits_(workspace.borrow<Sample>(in.size())),
        switched_(workspace.borrow<InputTlwe<P>>(in.size())),
        accumulators_(workspace.borrow<Trlwe<Ring>>(in.size())),
        stored_(workspace.borrow<Sample>(count_ * tree.stored_)) {
    for (std::size_t i = 0; i < in.size(); ++i) digits_[at(i % tree.inputs(), i / tree.inputs())] = in[i];
    key_switch(switched_, key.key_switch, digits_, workspace, set_shape<P>.compensation);
    for (std::size_t digit = 0; digit < tree.inputs(); ++digit) {
      const auto& level = (*tree.levels_)[digit];
      if (level.has_clear) {
        const auto keep = [&](std::size_t item, const Trlwe<Ring>& rotated) {
          accumulators_[at(digit, item)] = rotated;
        };
        rotate_constant<P>(key.rotation, switched_.subspan(at(digit, 0), count_), tree.point(1), keep, workspace);
      }
      level.by_trgsw ? select_by_trgsw(digit, workspace) : select_by_rotations(digit, workspace);
    }
  }

  void write(std::span<Sample> out, Workspace& workspace) const {
    for_each_item(out.size(), workspace, [&](std::size_t i, Workspace& own) {
      read(out[i], tree_->plan_->outputs()[i % tree_->outputs()], i / tree_->outputs(), own);
    });
  }

 private:
  [[nodiscard]] std::size_t at(std::size_t digit, std::size_t item) const { return digit * count_ + item; }
  [[nodiscard]] Sample& stored(std::size_t node, std::size_t item) const {
    return stored_[at((*tree_->slots_)[node], item)];
  }

  void read(Sample& out, TreePlan::Value value, std::size_t item, Workspace& workspace) const {
    const TreePlan::Node& node = tree_->plan_->nodes()[value.node];
    if (node.kind == Kind::zero) {
      out.set_zero();
    } else if (node.kind == Kind::linear) {
      read(out, {node.base, 0}, item, workspace);
      out.add_scaled(digits_[at(node.digit, item)], tree_->slope(node));
    } else if (node.kind == Kind::clear) {
      multi_value_extract(out, accumulators_[at(node.digit, item)], (*tree_->factored_)[(*tree_->slots_)[value.node]]);
      value.offset += node.centre();
      if (node.base != 0) {
        const auto base = workspace.borrow<Sample>();
        read(base[0], {node.base, 0}, item, workspace);
        out += base[0];
      }
    } else {
      out = stored(value.node, item);
    }
    out.add_to_phase(tree_->point(value.offset));
  }

  void load(Trlwe<Ring>& vector, std::size_t index, std::size_t item, Workspace& workspace) const {
    const TreePlan::Node& node = tree_->plan_->nodes()[index];
    if (node.kind == Kind::given) {
      vector = (*tree_->vectors_)[node.base];
      return;
    }
    const auto entries = workspace.borrow<Sample>(1U << bits);
    for (std::size_t m = 0; m < entries.size(); ++m)
      read(entries[m], m < node.entries.size() ? node.entries[m] : TreePlan::Value{}, item, workspace);
    pack_table<bits>(vector, *packing_, entries, workspace);
  }

  void select_by_rotations(std::size_t digit, Workspace& workspace) const {
    const auto& nodes = (*tree_->levels_)[digit].selects;
    for_each_rotation_run(count_ * nodes.size(), workspace, [&](std::size_t first, std::size_t size, Workspace& own) {
      rotate_each(
          key_->rotation, size,
          [&](std::size_t i) -> const auto& { return switched_[at(digit, (first + i) % count_)]; },
          [&](Trlwe<Ring>& vector, std::size_t i) {
            load(vector, nodes[(first + i) / count_], (first + i) % count_, own);
          },
          [&](std::size_t i, const auto& rotated) {
            sample_extract(stored(nodes[(first + i) / count_], (first + i) % count_), rotated);
          },
          own);
    });
  }

  void select_by_trgsw([[maybe_unused]] std::size_t digit, [[maybe_unused]] Workspace& workspace) const {
    if constexpr (HasTrgswGadget<P>) {
      using G = typename P::TrgswGadget;
      const auto& nodes = (*tree_->levels_)[digit].selects;
      const auto rows = workspace.borrow<Trgsw<Ring, G>>(count_);
      rotate_gadget<G, P>(rows, key_->rotation, switched_.subspan(at(digit, 0), count_), workspace);
      const auto monomials = to_fourier<Ring, G>(rows, key_->rotation.simd(), workspace);
      for_each_item(count_ * nodes.size(), workspace, [&](std::size_t i, Workspace& own) {
        const auto vector = [&](Trlwe<Ring>& to, std::size_t /*output*/) {
          load(to, nodes[i / count_], i % count_, own);
        };
        trgsw_lookup(stored(nodes[i / count_], i % count_), monomials[i % count_], vector, own);
      });
    }
  }

  const Tree<P>* tree_;
  const BootstrapKey<P>* key_;
  const Packing* packing_;
  std::size_t count_;
  Workspace::Loan<Sample> digits_;
  Workspace::Loan<InputTlwe<P>> switched_;
  Workspace::Loan<Trlwe<Ring>> accumulators_;
  Workspace::Loan<Sample> stored_;
};

}  // namespace detail

/// Applies `tree` to each `tree.inputs()` digits of `in`, for as many `tree.outputs()` of `out`. All are under the
/// extracted ring key, and `out` may overlap `in`. `packing` is a `TraceKey` or a `BaseAwareKey`. A digit that selects
/// from more vectors than the set's `TrgswGadget` has rows, if it has one, does so by a TRGSW bootstrap.
/// Throws `SizeError` unless the lengths agree, and `RangeError` if the tree's `log2_failure` is more than the set
/// allows.
template <class P, class Packing>
void tree_lookup(detail::Batch<detail::OutputTlwe<P>> out, const BootstrapKey<P>& key, const Packing& packing,
                 detail::Batch<const detail::OutputTlwe<P>> in, const Tree<P>& tree, Workspace& workspace) {
  const std::size_t count = in.size() / tree.inputs();
  detail::require_size("tree_lookup: the inputs", in.size(), count * tree.inputs());
  detail::require_size("tree_lookup: the outputs", out.size(), count * tree.outputs());
  detail::require_allowed_failure<P>("this tree", [&] { return tree.template log2_failure<Packing>(); });
  detail::TreeRun<P, Packing>(tree, key, packing, in, workspace).write(out, workspace);
}

}  // namespace tfhepp2
