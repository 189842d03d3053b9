#pragma once

#include <cmath>
#include <numeric>

#include "server/subwords/subwords.h"
#include "support/tiny_bert.h"

namespace scorenet {

// BERT as its paper describes it, in doubles and plain loops.
class PlainBert {
 public:
  using Vector = std::vector<double>;

  explicit PlainBert(const TinyBert& bert) : bert_(bert) {}

  Vector Embed(TokenRow text) const {
    std::vector<Vector> states;
    for (const Entry& token : text) {
      const Vector place = Sum(Row("embeddings.position_embeddings.weight", states.size()),
                               Row("embeddings.token_type_embeddings.weight", 0));
      states.push_back(Norm("embeddings", Sum(Row("embeddings.word_embeddings.weight", token.index), place)));
    }
    for (size_t i = 0; i < bert_.shape.blocks; ++i) {
      const std::string block = fmt::format("encoder.layer.{}.", i);
      const std::vector<Vector> context = Attention(block + "attention.self.", states);
      for (size_t t = 0; t < states.size(); ++t) {
        const Vector middle = Norm(block + "attention.output",
                                   Sum(states[t], Linear(block + "attention.output.dense", context[t])));
        Vector inner = Linear(block + "intermediate.dense", middle);
        for (double& x : inner) x *= std::erfc(-x / std::sqrt(2.0)) / 2;
        states[t] = Norm(block + "output", Sum(middle, Linear(block + "output.dense", inner)));
      }
    }
    Vector mean = std::ranges::fold_left(states, Vector(bert_.shape.hidden), Sum);
    for (double& x : mean) x /= static_cast<double>(states.size());
    return mean;
  }

 private:
  static Vector Sum(Vector a, const Vector& b) {
    std::ranges::transform(a, b, a.begin(), std::plus());
    return a;
  }

  Vector Row(const std::string& name, size_t row) const {
    const auto& [shape, values] = bert_.weights.at(name);
    return {&values[row * shape.back()], &values[row * shape.back()] + shape.back()};
  }

  Vector Linear(const std::string& name, const Vector& x) const {
    Vector y = Row(name + ".bias", 0);
    const std::vector<float>& weights = bert_.weights.at(name + ".weight").values;
    for (size_t k = 0; k < y.size(); ++k)
      y[k] = std::inner_product(x.begin(), x.end(), &weights[k * x.size()], y[k]);
    return y;
  }

  Vector Norm(const std::string& owner, Vector x) const {
    const auto size = static_cast<double>(x.size());
    const double mean = std::reduce(x.begin(), x.end()) / size;
    const double deviation =
        std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / size - mean * mean);
    const Vector gains = Row(owner + ".LayerNorm.weight", 0);
    for (size_t k = 0; k < x.size(); ++k) x[k] = gains[k] * (x[k] - mean) / deviation;
    return Sum(x, Row(owner + ".LayerNorm.bias", 0));
  }

  std::vector<Vector> Attention(const std::string& self, const std::vector<Vector>& states) const {
    const size_t width = bert_.shape.hidden / bert_.shape.heads;
    std::vector<Vector> keys;
    std::vector<Vector> values;
    for (const Vector& state : states) {
      keys.push_back(Linear(self + "key", state));
      values.push_back(Linear(self + "value", state));
    }
    std::vector<Vector> context(states.size(), Vector(bert_.shape.hidden));
    for (size_t t = 0; t < states.size(); ++t) {
      const Vector query = Linear(self + "query", states[t]);
      for (size_t first = 0; first < query.size(); first += width) {
        Vector weights;
        for (const Vector& key : keys)
          weights.push_back(
              std::exp(std::inner_product(&key[first], &key[first] + width, &query[first], 0.0) /
                       std::sqrt(static_cast<double>(width))));
        const double total = std::reduce(weights.begin(), weights.end());
        for (size_t u = 0; u < states.size(); ++u) {
          for (size_t k = first; k < first + width; ++k) context[t][k] += weights[u] / total * values[u][k];
        }
      }
    }
    return context;
  }

  const TinyBert& bert_;
};

}  // namespace scorenet
