#pragma once

// The definitions of schedule.hpp, which is included first.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace tfhepp2::detail {

TFHEPP2_COMPILED Circuit plan(const CircuitModel& model, std::size_t copies, FunctionRef<void(Circuit&)> build) {
  Circuit best(model, {});
  build(best);
  double least = Schedule(best).time(copies, model.threads);
  std::vector<Choices> tried{best.choices()};
  const auto improves = [&](std::size_t knob, int value) {
    Choices choices = best.choices();
    choices[knob].value = value;
    const auto same = [&](const Choices& other) {
      return std::equal(other.begin(), other.end(), choices.begin(),
                        [](const Choice& a, const Choice& b) { return a.value == b.value; });
    };
    if (std::any_of(tried.begin(), tried.end(), same)) return false;
    tried.push_back(choices);
    Circuit candidate(model, choices);
    build(candidate);
    const double time = Schedule(candidate).time(copies, model.threads);
    if (time >= least) return false;
    least = time;
    best = std::move(candidate);
    return true;
  };
  for (bool again = true; again;) {
    again = false;
    for (std::size_t knob = 0; knob < best.choices().size(); ++knob) {
      const Choice now = best.choices()[knob];
      const int reach = static_cast<Knob>(knob) == Knob::window ? 1 : now.count;
      for (int value = std::max(now.value - reach, 0); value < now.count && value <= now.value + reach; ++value) {
        again = improves(knob, value) || again;
      }
    }
  }
  return best;
}

}  // namespace tfhepp2::detail
