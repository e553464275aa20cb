#pragma once

// A batch of steps as bytes, for another process that has the same keys. Operands travel already summed, so the other
// side needs nothing else of the graph.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tfhepp2/interop/message.hpp"
#include "tfhepp2/lower/digits/numeral.hpp"
#include "tfhepp2/runtime/record.hpp"
#include "tfhepp2/runtime/runtime.hpp"

namespace tfhepp2::detail {

template <class T>
void put_words(std::ostream& out, std::span<const T> words) {
  Message<std::size_t>::write(out, words.size());
  out.write(reinterpret_cast<const char*>(words.data()), static_cast<std::streamsize>(words.size_bytes()));
}

template <class T, auto Inline>
void get_words(std::istream& in, LeanVector<T, Inline>& words) {
  words.resize(Message<std::size_t>::read(in));
  if (!in.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size() * sizeof(T))))
    throw TruncatedFileError("a batch is too short");
}

/// The kind, the sorts, the table's number, whether the table follows, and the numbers of operands and outputs.
using StepHeader = std::tuple<Kind, Sort, Sort, std::uint32_t, bool, std::uint32_t, std::uint32_t>;
/// The outputs, the shift, the bias, the unit, the stride, the place and the exponent.
using TableHeader = std::tuple<std::uint32_t, Phase, Phase, Phase, std::uint32_t, std::uint32_t, int>;

/// The side that has the graph. It sends each table of a run once.
class BatchSender {
 public:
  void start_run() { sent_.clear(); }

  [[nodiscard]] std::string request(const Backend& backend, const Work& work) {
    std::ostringstream out;
    out.exceptions(std::ios_base::badbit);
    // The other side numbers the nodes anew, so their marks need a salt that no other batch has.
    Message<std::tuple<bool, std::uint64_t, std::size_t>>::write(
        out, {sent_.empty(), hash_in(work.graph->salt(), work.step(0).node), work.size()});
    sent_.resize(work.graph->tables().size());
    for (std::size_t i = 0; i < work.size(); ++i) {
      const Node& node = work.node(i);
      const std::uint32_t number = work.step(i).table;
      const bool is_new = number != none && !sent_[number];
      Message<StepHeader>::write(out,
                                 {node.kind, node.from, node.to, number, is_new, node.operands, work.step(i).outputs});
      if (is_new) {
        sent_[number] = true;
        const TableData& table = work.table(i);
        Message<TableHeader>::write(
            out, {table.outputs, table.shift, table.bias, table.unit, table.stride, table.place, table.exponent});
        put_words<Phase>(out, table.entries);
        put_words<std::byte>(out, table.hidden);
      }
      for (std::size_t which = 0; which < node.operands; ++which) {
        const Wire wire = work.graph->wire(work.operand(i, which));
        const SampleRef sample =
            wire.is_source() ? work.samples[wire.terms[0].source] : backend.make_sample(node.sort_of_operand(which));
        if (!wire.is_source()) backend.combine(*sample, wire, work.samples);
        put_words<std::byte>(out, sample->bytes);
      }
      for (std::size_t j = 0; j < work.step(i).outputs; ++j) Message<bool>::write(out, work.output(i, j) != nullptr);
    }
    return std::move(out).str();
  }

  /// Fills the outputs of the work from what `BatchServer::reply` gave.
  static void accept(const Work& work, std::string reply) {
    std::istringstream in(std::move(reply));
    for (std::size_t i = 0; i < work.size(); ++i) {
      for (std::size_t j = 0; j < work.step(i).outputs; ++j) {
        if (work.output(i, j) != nullptr) get_words(in, work.output(i, j)->bytes);
      }
    }
  }

 private:
  std::vector<bool> sent_;  ///< by table
};

/// The other side. It runs each batch as a small program of its own, on all its threads.
class BatchServer {
 public:
  explicit BatchServer(SharedRuntime runtime) : runtime_(std::move(runtime)) {}

  [[nodiscard]] std::string reply(std::string request) {
    std::istringstream in(std::move(request));
    const auto [is_new_run, salt, count] = Message<std::tuple<bool, std::uint64_t, std::size_t>>::read(in);
    if (is_new_run) tables_.clear();
    std::vector<SampleRef> samples;
    const auto batch = std::make_shared<Received>(Received{salt, {}});
    std::size_t wanted = 0;
    for (std::size_t i = 0; i < count; ++i)
      wanted +=
          static_cast<std::size_t>(std::ranges::count(batch->steps.emplace_back(read_step(in, samples)).wanted, true));
    const Handle inputs = make_settled(runtime_, WordType::of_samples(samples.size()),
                                       [&](std::size_t i) { return whole_block(samples[i]); });
    static constexpr Definition definition = raw_definition("batch", write);
    const Handle outputs =
        record(definition, {&inputs, 1}, WordType::of_samples(wanted), {.data = attach_shared(batch, count)});
    std::ostringstream out;
    out.exceptions(std::ios_base::badbit);
    for (const Block& block : settled_blocks(outputs)) put_words<std::byte>(out, block.sample->bytes);
    return std::move(out).str();
  }

 private:
  struct ReceivedStep {
    Node node;
    SharedTable table;
    std::vector<bool> wanted;  ///< by output
  };

  struct Received {
    std::uint64_t salt;
    std::vector<ReceivedStep> steps;
  };

  ReceivedStep read_step(std::istream& in, std::vector<SampleRef>& samples) {
    const auto [kind, from, to, number, is_new, operands, outputs] = Message<StepHeader>::read(in);
    if (is_new) {
      TableData table;
      std::tie(table.outputs, table.shift, table.bias, table.unit, table.stride, table.place, table.exponent) =
          Message<TableHeader>::read(in);
      get_words(in, table.entries);
      get_words(in, table.hidden);
      tables_[number] = share(std::move(table));
    }
    ReceivedStep step{{.kind = kind, .from = from, .to = to, .operands = operands},
                      number == none ? nullptr : tables_.at(number),
                      {}};
    if (step.node.needs_circuit_set()) runtime_->backend().require_circuits("this program");
    if (kind == Kind::waves && !contains(runtime_->backend().keys, Keys::quiet))
      throw MissingKeyError("this program needs a server key made by server_key(Keys::quiet)");
    if (to == Sort::vector || to == Sort::list) runtime_->backend().require_trace();
    for (std::uint32_t i = 0; i < operands; ++i)
      get_words(in, samples.emplace_back(runtime_->backend().make_sample(step.node.sort_of_operand(i)))->bytes);
    for (std::uint32_t j = 0; j < outputs; ++j) step.wanted.push_back(Message<bool>::read(in));
    return step;
  }

  static LeanVector<Numeral> write(Builder& builder, Numerals in, const Op& op) {
    const Received& batch = *op.get<std::shared_ptr<Received>>();
    Graph& graph = builder.graph();
    graph.add_salt(batch.salt);
    std::span<const Wire> rest = in[0].digits;
    Numeral outputs;
    for (const ReceivedStep& step : batch.steps) {
      Node node = step.node;
      if (step.table) node.table = graph.number(step.table);
      const std::uint32_t first = graph.add_apart(node, rest.first(node.operands));
      rest = rest.subspan(node.operands);
      for (std::uint32_t j = 0; j < step.wanted.size(); ++j) {
        if (step.wanted[j]) outputs.digits.push_back(Wire::of(first + j, 0, 1, half_turn));
      }
    }
    return {outputs};
  }

  SharedRuntime runtime_;
  std::map<std::uint32_t, SharedTable> tables_;  ///< by their numbers on the other side
};

}  // namespace tfhepp2::detail
