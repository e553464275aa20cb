#pragma once

// The `s` of the operations: a client and its evaluator on one parameter set.

#include <tfhepp2/tfhepp2.hpp>

#include <atomic>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "program.hpp"
#include "support/pass_check.hpp"

namespace programs {

template <class P>
class Session : public Machine {
 public:
  explicit Session(const Setting& setting)
      : random(tfhepp2::Seed{setting.key}),
        client(setting.key == 0 ? tfhepp2::ClientKey<P>::simulated() : tfhepp2::ClientKey<P>::generate(random)),
        server(client.server_key((setting.large_tables ? tfhepp2::Keys::large_tables : tfhepp2::Keys::none) |
                                     (setting.quiet ? tfhepp2::Keys::quiet : tfhepp2::Keys::none),
                                 random),
               {.threads = setting.threads,
                .smoothie = setting.smoothie,
                .head_start = setting.head_start,
                .deferred = setting.deferred,
                .device = device_of(setting.accelerator)}),
        is_request_(setting.is_request),
        has_forms_(setting.has_forms) {
    if (setting.is_public) public_key_ = client.public_key(random);
    tfhepp2::detail::Access::runtime(server)->observer = test::check_pass;
  }

  template <class T>
  auto in(const T& value) {
    if constexpr (!tfhepp2::detail::AnyLinear<T>) {
      if (is_request_)
        return server
            .bind(public_key_ ? public_key_->encrypt_compact(value, random) : client.encrypt_compact(value, random))
            .front();
    }
    return server.bind(client.encrypt(value, random, {.digits_alone = !has_forms_}));
  }
  template <class T>
  auto in(const std::vector<T>& values) {
    return server.bind(client.encrypt_array(values, random));
  }

  template <class T>
  T out(const tfhepp2::Encrypted<T, P>& value) const {
    if constexpr (!tfhepp2::detail::AnyLinear<T> && !tfhepp2::detail::is_addend<T>) {
      if (is_request_) return client.decrypt(server.pack(value))[0];
    }
    return client.decrypt(value);
  }
  template <class T>
  std::vector<T> out(const tfhepp2::Array<T, P>& array) const {
    return client.decrypt(array);
  }

  /// Stops the next run that gets past so many eighths of its rotations.
  void stop_at(tfhepp2::UInt<3> eighths) {
    const auto progress = [this, eighths](std::uint64_t done, std::uint64_t all) {
      if (done < all && 8 * done >= static_cast<unsigned>(eighths) * all) is_stopped_ = true;
    };
    server.watch({.progress = progress, .stop = Token{&is_stopped_}});
  }

  /// Asking the cost times a key of the set's size, which only the tiny one does quickly.
  static constexpr bool has_quick_cost = std::same_as<P, tfhepp2::params::insecure::TinyStandard>;

  void ask_cost() const {
    if constexpr (has_quick_cost) static_cast<void>(server.cost());
  }

  void run_at_cost() const {
    if constexpr (has_quick_cost) {
      const std::uint64_t expected = rotations() + server.cost().rotations;
      server.run();
      if (rotations() != expected) throw std::logic_error("the run did not take the rotations that cost() said");
    }
  }

  [[nodiscard]] std::uint64_t rotations() const override { return server.bootstrap_count(); }

  bool resume() override {
    server.watch({});
    return is_stopped_.exchange(false);
  }

  tfhepp2::Random random;
  tfhepp2::ClientKey<P> client;
  tfhepp2::Evaluator<P> server;

 private:
  struct Token {
    const std::atomic<bool>* flag;
    [[nodiscard]] bool stop_requested() const { return *flag; }
  };

  bool is_request_;
  bool has_forms_;
  std::optional<tfhepp2::PublicKey<P>> public_key_;
  std::atomic<bool> is_stopped_ = false;
};

}  // namespace programs
