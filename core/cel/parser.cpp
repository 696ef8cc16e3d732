#include "core/cel/parser.hpp"

#include <algorithm>

#include <tao/pegtl/contrib/limit_depth.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/parse.hpp>

#include "core/cel/grammar.hpp"
#include "core/cel/limits.hpp"
#include "core/cel/literals.hpp"
#include "core/cel/utf8.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

namespace peg = tao::pegtl;

/// A stack of finished nodes. Each rule that matches replaces its operands with one node.
class TreeBuilder {
 public:
  explicit TreeBuilder(std::string_view text) : text_{text} {}

  /// `at` points into the text.
  [[noreturn]] void refuse(const char* at, std::string_view problem) const {
    const std::string_view before{text_.begin(), at};
    const auto line = 1 + std::ranges::count(before, '\n');
    const auto column = 1 + count_code_points(before.substr(before.rfind('\n') + 1));
    throw Refusal{cat("syntax error at line ", line, ", column ", column, ": ", problem)};
  }

  [[noreturn]] void refuse_unexpected(const char* at) const {
    const auto shown = truncated({at, text_.end()}, 20);
    refuse(at, shown.empty() ? "unexpected end" : cat("unexpected ", in_quotes(printable(shown))));
  }

  void literal(Value value) { nodes_.push_back({.value = std::move(value)}); }

  /// Keeps a name until what follows it shows what it names.
  void hold_name(std::string_view name) { names_.push_back(name); }

  std::string take_name() {
    std::string name{names_.back()};
    names_.pop_back();
    return name;
  }

  void open() { marks_.push_back(nodes_.size()); }

  /// How many nodes came since the matching `open`.
  std::size_t close() {
    const auto count = nodes_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  void reduce(Form form, std::size_t operands, std::string name = {}) {
    Node node{.form = form, .name = std::move(name)};
    const auto first = nodes_.end() - static_cast<std::ptrdiff_t>(operands);
    node.children.reserve(operands);
    for (auto& operand : std::span{first, nodes_.end()}) adopt(node, std::move(operand));
    nodes_.erase(first, nodes_.end());
    nodes_.push_back(std::move(node));
  }

  /// A run of `&&`, or of `||`, is one node, so that a long list of alternatives is not a deep tree.
  void extend(Form form) {
    auto& left = nodes_[nodes_.size() - 2];
    if (left.form == form) {
      adopt(left, std::move(nodes_.back()));
      nodes_.pop_back();
    } else {
      reduce(form, 2);
    }
  }

  Node finish() { return std::move(nodes_.back()); }

 private:
  static void adopt(Node& parent, Node child) {
    parent.levels = std::max(parent.levels, child.levels + 1);
    if (parent.levels > max_levels) refuse_nesting();
    parent.children.push_back(std::move(child));
  }

  std::string_view text_;
  std::vector<Node> nodes_;
  std::vector<std::string_view> names_;
  std::vector<std::size_t> marks_;
};

template <Value (*Read)(std::string_view)>
struct BuildLiteral {
  static void apply(const auto& input, TreeBuilder& tree) {
    auto value = Read(input.string_view());
    if (value.is(Type::error)) tree.refuse(input.begin(), value.text());
    tree.literal(std::move(value));
  }
};

template <Form Result, std::size_t Operands, char... Name>
struct BuildFixed {
  static void apply0(TreeBuilder& tree) { tree.reduce(Result, Operands, {Name...}); }
};

template <Form Result>
struct BuildField {
  static void apply0(TreeBuilder& tree) {
    tree.literal(Value::string(tree.take_name()));
    tree.reduce(Result, 2);
  }
};

template <class Rule>
struct Build : peg::nothing<Rule> {};

// clang-format off
template <class Rule> struct Build<grammar::Nested<Rule>> : peg::limit_depth<max_levels> {};
template <> struct Build<grammar::Double> : BuildLiteral<double_literal> {};
template <> struct Build<grammar::Integer> : BuildLiteral<integer_literal> {};
template <> struct Build<grammar::Text> : BuildLiteral<quoted_literal> {};
template <> struct Build<grammar::OptionalElement> : BuildFixed<Form::optional_entry, 1> {};
template <> struct Build<grammar::OptionalEntry> : BuildFixed<Form::optional_entry, 1> {};
template <> struct Build<grammar::Field> : BuildField<Form::select> {};
template <> struct Build<grammar::OptionalField> : BuildField<Form::optional_index> {};
template <> struct Build<grammar::Key> : BuildFixed<Form::index, 2> {};
template <> struct Build<grammar::OptionalKey> : BuildFixed<Form::optional_index, 2> {};
template <> struct Build<grammar::Membership> : BuildFixed<Form::call, 2, 'i', 'n'> {};
template <> struct Build<grammar::Branches> : BuildFixed<Form::conditional, 3> {};
template <char Operator> struct Build<grammar::Prefix<Operator>> : BuildFixed<Form::call, 1, Operator> {};
template <class Operand, char... Operator>
struct Build<grammar::Infix<Operand, Operator...>> : BuildFixed<Form::call, 2, Operator...> {};
// clang-format on

template <>
struct Build<grammar::True> {
  static void apply0(TreeBuilder& tree) { tree.literal(Value::boolean(true)); }
};

template <>
struct Build<grammar::False> {
  static void apply0(TreeBuilder& tree) { tree.literal(Value::boolean(false)); }
};

template <>
struct Build<grammar::Null> {
  static void apply0(TreeBuilder& tree) { tree.literal({}); }
};

template <>
struct Build<grammar::Name> {
  static void apply(const auto& input, TreeBuilder& tree) { tree.hold_name(input.string_view()); }
};

template <>
struct Build<grammar::Variable> {
  static void apply0(TreeBuilder& tree) { tree.reduce(Form::variable, 0, tree.take_name()); }
};

template <char Bracket>
struct Build<grammar::Open<Bracket>> {
  static void apply0(TreeBuilder& tree) { tree.open(); }
};

template <>
struct Build<grammar::ListLiteral> {
  static void apply0(TreeBuilder& tree) { tree.reduce(Form::list, tree.close()); }
};

template <>
struct Build<grammar::MapLiteral> {
  static void apply0(TreeBuilder& tree) { tree.reduce(Form::map, tree.close()); }
};

template <>
struct Build<grammar::CallArguments> {
  static void apply0(TreeBuilder& tree) { tree.reduce(Form::call, tree.close(), tree.take_name()); }
};

template <>
struct Build<grammar::MethodArguments> {
  static void apply0(TreeBuilder& tree) { tree.reduce(Form::method, 1 + tree.close(), tree.take_name()); }
};

template <>
struct Build<grammar::And> {
  static void apply0(TreeBuilder& tree) { tree.extend(Form::conjunction); }
};

template <>
struct Build<grammar::Or> {
  static void apply0(TreeBuilder& tree) { tree.extend(Form::disjunction); }
};

template <class Rule>
struct ReportSyntax : peg::normal<Rule> {
  [[noreturn]] static void raise(const auto& input, TreeBuilder& tree) { tree.refuse_unexpected(input.current()); }
};

}  // namespace

Node parse(std::string_view text) {
  if (text.size() > max_expression_bytes) throw Refusal{cat("longer than ", max_expression_bytes, " bytes")};
  if (!is_utf8(text)) throw Refusal{"not valid UTF-8"};
  TreeBuilder tree{text};
  peg::memory_input<peg::tracking_mode::lazy> input{text.begin(), text.end(), ""};
  try {
    peg::parse<grammar::Whole, Build, ReportSyntax>(input, tree);
  } catch (const peg::parse_error&) {
    // Only limit_depth throws this.
    refuse_nesting();
  }
  return tree.finish();
}

}  // namespace troupe::cel
