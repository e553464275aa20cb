// Fits the security model to results of the lattice estimator; docs/internals/security-model.md describes the method.
//
//   fit_security docs/data/security_estimates.csv [--check]
//
// Prints the constants for params/security_fit.hpp, then the residuals. With --check it fails unless the header it was
// compiled with holds those constants.

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tfhepp2/params/security.hpp"

namespace {

namespace model = tfhepp2::detail;
using model::SecurityFit;
using tfhepp2::SecretKind;
using Point = model::SecurityAnchor;

constexpr std::string_view columns = "name,dimension,log2_q,secret,log2_sigma_rel,estimated_bits,best_attack";
constexpr double fit_below_bits = 225;    // higher points are too few to shape the formula
constexpr double anchor_from_bits = 200;  // lower points would add little to the formula's cap
constexpr double far_weight = 0.3;        // of a residual that is not near 128 bits
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Row {
  std::string name;
  double modulus_bits = 0;
  Point point;
};

bool near_128(const Point& point) { return point.bits >= 118 && point.bits <= 140; }

const char* name_of(SecretKind secret) { return secret == SecretKind::binary ? "binary" : "ternary"; }

double parse_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) {
    throw std::runtime_error("'" + std::string(text) + "' is not a number");
  }
  return value;
}

Row parse_row(std::string_view line) {
  if (std::ranges::count(line, ',') != 6) throw std::runtime_error("expected 7 fields");
  std::array<std::string_view, 7> fields;
  for (std::string_view& field : fields) {
    field = line.substr(0, line.find(','));
    line.remove_prefix(std::min(field.size() + 1, line.size()));
  }
  if (fields[3] != "binary" && fields[3] != "ternary") throw std::runtime_error("the secret must be binary or ternary");
  const Point point = {fields[3] == "binary" ? SecretKind::binary : SecretKind::ternary, parse_number(fields[1]),
                       parse_number(fields[4]), parse_number(fields[5])};
  const double modulus_bits = parse_number(fields[2]);
  if (point.dimension < 1 || point.dimension != std::floor(point.dimension)) {
    throw std::runtime_error("dimension must be a positive integer");
  }
  if (modulus_bits <= 0 || point.bits <= 0) throw std::runtime_error("log2_q and estimated_bits must be positive");
  if (point.log2_noise >= 0) throw std::runtime_error("log2_sigma_rel must be negative");
  return {std::string(fields[0]), modulus_bits, point};
}

std::vector<Row> read_rows(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path);
  std::vector<Row> rows;
  bool seen_header = false;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.empty()) continue;
    try {
      if (seen_header) {
        rows.push_back(parse_row(line));
      } else if (line != columns) {
        throw std::runtime_error("expected the header " + std::string(columns));
      }
      seen_header = true;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(path + ":" + std::to_string(number) + ": " + error.what());
    }
  }
  if (file.bad()) throw std::runtime_error("cannot read " + path);
  if (rows.empty()) throw std::runtime_error(path + " holds no data");
  return rows;
}

/// The points that `wanted` accepts, each once however many rows repeat it.
std::vector<Point> select(const std::vector<Row>& rows, auto wanted) {
  std::vector<Point> points;
  for (const Row& row : rows) {
    if (wanted(row.point) && std::ranges::find(points, row.point) == points.end()) points.push_back(row.point);
  }
  return points;
}

double formula(const SecurityFit& fit, const Point& point) {
  return model::security_formula(fit, point.dimension, point.log2_noise);
}

/// Weighted least squares at one offset, lowered until it clears every point by the margin. The constants are rounded
/// to the decimals that are printed before it is lowered, so that the margin holds for the header.
SecurityFit fit_at(const std::vector<Point>& points, double offset) {
  using Vector = Eigen::Matrix<double, 5, 1>;
  Eigen::Matrix<double, 5, 5> normal = Eigen::Matrix<double, 5, 5>::Zero();
  Vector right = Vector::Zero();
  for (const Point& point : points) {
    const double weight = near_128(point) ? 1 : far_weight;
    const Vector terms = weight * Vector(model::security_terms(point.dimension, point.log2_noise, offset).data());
    normal += terms * terms.transpose();
    right += weight * point.bits * terms;
  }
  const Vector solution = normal.ldlt().solve(right);

  constexpr std::array<double, 5> scales = {1e2, 1e6, 1e1, 1e4, 1e5};  // each term to within 0.01 bits
  SecurityFit fit = {.offset = offset};
  for (std::size_t i = 1; i < scales.size(); ++i) {
    fit.c[i] = std::round(solution(static_cast<Eigen::Index>(i)) * scales[i]) / scales[i];
  }
  double room = infinity;
  for (const Point& point : points) room = std::min(room, point.bits - formula(fit, point));
  fit.c[0] = std::floor((room - model::security_margin) * scales[0]) / scales[0];
  double least = infinity;
  for (const Point& point : points) least = std::min(least, formula(fit, point));
  fit.least_bits = std::floor(least * 10) / 10;
  return fit;
}

/// The fit with the least total slack near 128 bits among the offsets 2, 2.25, ..., 6.
SecurityFit best_fit(const std::vector<Point>& points) {
  SecurityFit best;
  double best_slack = infinity;
  for (int quarters = 8; quarters <= 24; ++quarters) {
    const SecurityFit fit = fit_at(points, quarters / 4.0);
    double slack = 0;
    for (const Point& point : points) slack += near_128(point) ? point.bits - formula(fit, point) : 0;
    if (slack < best_slack) {
      best = fit;
      best_slack = slack;
    }
  }
  if (best_slack == infinity) throw std::runtime_error("the data does not determine a fit");
  return best;
}

/// The least slack of a point under the fit to all the others: how the model fares between its data points.
double least_held_out_slack(const std::vector<Point>& points, double offset) {
  double least = infinity;
  for (const Point& point : points) {
    std::vector<Point> others = points;
    std::erase(others, point);
    least = std::min(least, point.bits - std::min(formula(fit_at(others, offset), point),  //
                                                  model::security_max_formula_bits));
  }
  return least;
}

struct Family {
  SecretKind secret;
  std::vector<Point> points;
  SecurityFit fit;
};

Family fit_family(const std::vector<Row>& rows, SecretKind secret) {
  const auto points = select(rows, [&](const Point& p) { return p.secret == secret && p.bits < fit_below_bits; });
  if (std::ranges::count_if(points, near_128) < 10) {
    throw std::runtime_error(std::string("need at least 10 distinct ") + name_of(secret) + " points near 128 bits");
  }
  return {secret, points, best_fit(points)};
}

void print_constants(const std::array<Family, 2>& families, const std::vector<Point>& anchors) {
  for (const auto& [secret, points, fit] : families) {
    std::printf("inline constexpr SecurityFit %s_security_fit = {{%.2f, %.6f, %.1f, %.4f, %.5f}, %.2f, %.1f};\n",
                name_of(secret), fit.c[0], fit.c[1], fit.c[2], fit.c[3], fit.c[4], fit.offset, fit.least_bits);
  }
  std::printf("inline constexpr std::array<SecurityAnchor, %zu> security_anchors = {{\n", anchors.size());
  for (const Point& p : anchors) {
    std::printf("    {SecretKind::%s, %.0f, %.15g, %.15g},\n", name_of(p.secret), p.dimension, p.log2_noise, p.bits);
  }
  std::printf("}};\n");
}

void print_residuals(const std::vector<Row>& rows, const Family& family, const std::vector<Point>& anchors) {
  std::printf("\n%-40s %5s %6s %10s %9s %7s %6s\n", name_of(family.secret), "n", "log2 q", "log2 noise", "estimator",
              "model", "slack");
  double least = infinity;
  double most = -infinity;
  double sum = 0;
  int count = 0;
  for (const auto& [name, modulus_bits, p] : rows) {
    if (p.secret != family.secret) continue;
    const double bits = model::security_model(family.fit, anchors, p.secret, p.dimension, p.log2_noise);
    std::printf("%-40s %5.0f %6g %10.3f %9.1f %7.2f %6.2f\n", name.c_str(), p.dimension, modulus_bits, p.log2_noise,
                p.bits, bits, p.bits - bits);
    if (!near_128(p)) continue;
    least = std::min(least, p.bits - bits);
    most = std::max(most, p.bits - bits);
    sum += p.bits - bits;
    ++count;
  }
  std::printf("slack on the %d rows from 118 to 140 bits: least %.2f, mean %.2f, most %.2f\n", count, least,
              sum / count, most);
  std::printf("least slack of a point left out of the fit: %.2f\n",
              least_held_out_slack(family.points, family.fit.offset));
}

bool same(const SecurityFit& a, const SecurityFit& b) {
  return a.c == b.c && a.offset == b.offset && a.least_bits == b.least_bits;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool check = argc == 3 && std::string_view(argv[2]) == "--check";
  if (argc != 2 && !check) {
    std::fprintf(stderr, "usage: fit_security ESTIMATES.csv [--check]\n");
    return 2;
  }
  const std::vector<Row> rows = read_rows(argv[1]);
  const std::array families = {fit_family(rows, SecretKind::binary), fit_family(rows, SecretKind::ternary)};
  const auto anchors = select(rows, [](const Point& point) { return point.bits >= anchor_from_bits; });
  print_constants(families, anchors);
  for (const Family& family : families) print_residuals(rows, family, anchors);
  if (check &&
      !(same(families[0].fit, model::binary_security_fit) && same(families[1].fit, model::ternary_security_fit) &&
        std::ranges::equal(anchors, model::security_anchors))) {
    throw std::runtime_error("the constants in params/security_fit.hpp differ from this fit");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fit_security: %s\n", error.what());
  return 1;
}
