// Many virtual calls: a spreadsheet whose random formulas are trees, which are evaluated, printed and built again.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

using Row = std::unordered_map<std::string, double>;

struct Formula {
  virtual ~Formula() = default;
  virtual double value(const Row& row) const = 0;
  virtual void print(std::string& text) const = 0;
};
using Tree = std::unique_ptr<Formula>;

struct Number : Formula {
  explicit Number(int number) : number(number) {}
  double value(const Row&) const override { return number; }
  void print(std::string& text) const override { text += std::to_string(number); }
  int number;
};

struct Column : Formula {
  explicit Column(std::string name) : name(std::move(name)) {}
  double value(const Row& row) const override { return row.at(name); }
  void print(std::string& text) const override { text += name; }
  std::string name;
};

struct Compound : Formula {
  Compound(std::string name, std::vector<Tree> parts) : name(std::move(name)), parts(std::move(parts)) {}
  void print(std::string& text) const override {
    text += "(" + name;
    for (const Tree& part : parts) part->print(text += ' ');
    text += ')';
  }
  std::string name;
  std::vector<Tree> parts;
};

template <class Operation>
struct Binary : Compound {
  using Compound::Compound;
  double value(const Row& row) const override { return Operation()(parts[0]->value(row), parts[1]->value(row)); }
};

struct Choice : Compound {
  using Compound::Compound;
  double value(const Row& row) const override { return parts[parts[0]->value(row) != 0 ? 1 : 2]->value(row); }
};

using Function = std::function<double(std::vector<double>&)>;
const std::map<std::string, Function> functions = {
    {"max", [](auto& values) { return *std::max_element(values.begin(), values.end()); }},
    {"length", [](auto& values) { return std::hypot(values[0], values[1]); }},
    {"median", [](auto& values) {
       std::sort(values.begin(), values.end());
       return values[values.size() / 2];
     }}};

struct Call : Compound {
  using Compound::Compound;
  double value(const Row& row) const override {
    std::vector<double> values;
    values.reserve(parts.size());
    for (const Tree& part : parts) values.push_back(part->value(row));
    return function(values);
  }
  const Function& function = functions.at(name);
};

const std::vector<std::string> columns = {"price", "amount", "tax", "discount", "weight", "distance", "age", "stock"};
std::mt19937 draw;

Tree random_formula(int depth);

template <class Kind>
Tree compound(const std::string& name, size_t count, int depth) {
  std::vector<Tree> parts;
  if (name == "if") parts.push_back(compound<Binary<std::less<>>>("<", 2, depth / 2));
  while (parts.size() < count) parts.push_back(random_formula(depth - 1));
  return std::make_unique<Kind>(name, std::move(parts));
}

Tree random_formula(int depth) {
  const unsigned kind = draw() % (depth > 0 ? 20 : 5);
  if (kind < 2) return std::make_unique<Number>(draw() % 100);
  if (kind < 5) return std::make_unique<Column>(columns[draw() % columns.size()]);
  if (kind < 10) return compound<Binary<std::plus<>>>("+", 2, depth);
  if (kind < 13) return compound<Binary<std::multiplies<>>>("*", 2, depth);
  if (kind < 16) return compound<Binary<std::minus<>>>("-", 2, depth);
  if (kind < 18) return compound<Choice>("if", 3, depth);
  const std::string& function = std::next(functions.begin(), draw() % functions.size())->first;
  return compound<Call>(function, 2 + draw() % 3, depth);
}

int main() {
  std::vector<Row> rows(100);
  for (Row& row : rows) {
    for (const std::string& column : columns) row[column] = draw() % 1000 / 10.0;
  }
  for (int sheet = 0; sheet < 550; ++sheet) {
    std::map<std::string, Tree> formulas;
    while (formulas.size() < 100) {
      Tree formula = random_formula(5);
      std::string text;
      formula->print(text);
      formulas.emplace(std::move(text), std::move(formula));
    }
    size_t positive = 0;
    for (const auto& [text, formula] : formulas) {
      for (const Row& row : rows) positive += formula->value(row) > 0;
    }
    std::printf("%zu\n", positive);
  }
}
