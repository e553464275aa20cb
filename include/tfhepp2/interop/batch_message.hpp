#pragma once

// A batch of steps as bytes, for another process that has the same keys. Operands travel already summed, so the other
// side needs nothing else of the graph.

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tfhepp2/interop/message.hpp"
#include "tfhepp2/runtime/handles.hpp"
#include "tfhepp2/runtime/recording.hpp"

namespace tfhepp2::detail {

template <class T>
void put_words(std::ostream& out, std::span<const T> words) {
  Message<std::size_t>::write(out, words.size());
  out.write(reinterpret_cast<const char*>(words.data()), static_cast<std::streamsize>(words.size_bytes()));
}

template <class T>
void get_words(std::istream& in, LeanVector<T>& words) {
  words.resize(Message<std::size_t>::read(in));
  if (!in.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size() * sizeof(T))))
    throw TruncatedFileError("a batch is too short");
}

/// The kind, the sorts, the table's number, whether the table follows, and the numbers of operands and outputs.
using StepHeader = std::tuple<Kind, Sort, Sort, std::uint32_t, bool, std::uint32_t, std::uint32_t>;
/// The outputs, the shift, the bias and the unit.
using TableHeader = std::tuple<std::uint32_t, Phase, Phase, Phase>;

/// The side that has the graph. It sends each table of a run once.
class BatchSender {
 public:
  void start_run() { sent_.clear(); }

  [[nodiscard]] std::string request(const Backend& backend, const Work& work) {
    std::ostringstream out;
    out.exceptions(std::ios_base::badbit);
    // The other side numbers the nodes anew, so their marks need a salt that no other batch has.
    Message<std::tuple<bool, std::uint64_t, std::size_t>>::write(
        out, {sent_.empty(), hash_in(work.salt, work.step(0).node), work.size()});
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
        Message<TableHeader>::write(out, {table.outputs, table.shift, table.bias, table.unit});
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
  /// `circuits` is null if the set has none.
  BatchServer(SharedRuntime runtime, const Kernels* circuits) : runtime_(std::move(runtime)), circuits_(circuits) {}

  [[nodiscard]] std::string reply(std::string request) {
    std::istringstream in(std::move(request));
    const auto [is_new_run, salt, count] = Message<std::tuple<bool, std::uint64_t, std::size_t>>::read(in);
    if (is_new_run) tables_.clear();
    std::vector<SampleRef> samples;
    std::vector<Received> steps;
    steps.reserve(count);
    for (std::size_t i = 0; i < count; ++i) steps.push_back(read_step(in, samples));
    const Handle outputs =
        record(make_settled(runtime_, samples.size(), [&](std::size_t i) { return Block{samples[i], 1, unrated}; }),
               steps, salt);
    std::ostringstream out;
    out.exceptions(std::ios_base::badbit);
    for (const Block& block : settled_blocks(outputs)) put_words<std::byte>(out, block.sample->bytes);
    return std::move(out).str();
  }

 private:
  struct Received {
    Node node;
    SharedTable table;
    std::vector<bool> wanted;  ///< by output
  };

  Received read_step(std::istream& in, std::vector<SampleRef>& samples) {
    const auto [kind, from, to, number, is_new, operands, outputs] = Message<StepHeader>::read(in);
    if (is_new) {
      TableData table;
      std::tie(table.outputs, table.shift, table.bias, table.unit) = Message<TableHeader>::read(in);
      get_words(in, table.entries);
      get_words(in, table.hidden);
      tables_[number] = share(std::move(table));
    }
    Received step{{.kind = kind, .from = from, .to = to, .operands = operands},
                  number == none ? nullptr : tables_.at(number),
                  {}};
    for (std::uint32_t i = 0; i < operands; ++i)
      get_words(in, samples.emplace_back(runtime_->backend().make_sample(step.node.sort_of_operand(i)))->bytes);
    for (std::uint32_t j = 0; j < outputs; ++j) step.wanted.push_back(Message<bool>::read(in));
    return step;
  }

  [[nodiscard]] Handle record(const Handle& inputs, std::span<const Received> steps, std::uint64_t salt) const {
    const Recording recording(inputs);
    recording.program().add_salt(salt);
    const Wires wires = recording.read(inputs);
    std::span<const Wire> rest(wires.begin(), wires.end());
    Wires outputs;
    for (const Received& step : steps) {
      if (step.node.needs_circuit_set()) recording.backend().enable_circuits(*circuits_, "this program");
      if (step.node.to == Sort::vector) recording.backend().require_trace();
      Node node = step.node;
      if (step.table) node.table = recording.graph().number(step.table);
      const std::uint32_t first =
          recording.graph().add(node, std::exchange(rest, rest.subspan(node.operands)).first(node.operands));
      for (std::uint32_t j = 0; j < step.wanted.size(); ++j) {
        if (step.wanted[j]) outputs.push_back(Wire::of(first + j, 0, 1, half_turn));
      }
    }
    return recording.make(std::move(outputs));
  }

  SharedRuntime runtime_;
  const Kernels* circuits_;
  std::map<std::uint32_t, SharedTable> tables_;  ///< by their numbers on the other side
};

}  // namespace tfhepp2::detail
