#pragma once

#include <tao/pegtl/ascii.hpp>
#include <tao/pegtl/rules.hpp>

/// CEL's syntax, without messages, of which a selector has none. Only parser.cpp includes this.
///
/// The first token decides every choice, and `must` commits to it. So nothing is parsed twice, and no action is undone.
namespace troupe::cel::grammar {

namespace peg = tao::pegtl;
// By name, since a using-directive would let any name in troupe hide one of these.
using peg::any, peg::digit, peg::eof, peg::identifier, peg::if_must, peg::keyword, peg::list_must, peg::must,
    peg::not_at, peg::not_one, peg::one, peg::opt, peg::plus, peg::seq, peg::sor, peg::star, peg::string, peg::success,
    peg::three, peg::two, peg::xdigit;

// Tokens. Each takes the space after it.

struct Comment : seq<two<'/'>, star<not_one<'\n'>>> {};
struct Space : star<sor<one<' ', '\t', '\n', '\r', '\f'>, Comment>> {};
template <class Rule>
using Token = seq<Rule, Space>;
template <char... Text>
struct Symbol : Token<string<Text...>> {};

struct Digits : plus<digit> {};
struct Exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, Digits> {};
// The sign is part of a number, or the least int could not be written.
struct Double : seq<opt<one<'-'>>, sor<seq<star<digit>, one<'.'>, Digits, opt<Exponent>>, seq<Digits, Exponent>>> {};
struct Integer : seq<opt<one<'-'>>, sor<seq<string<'0', 'x'>, plus<xdigit>>, Digits>, opt<one<'u', 'U'>>> {};

template <class Quote, class Character>
using Between = seq<Quote, star<not_at<Quote>, Character>, must<Quote>>;
template <class Character, char Quote>
using InQuotes = sor<Between<three<Quote>, Character>, Between<one<Quote>, seq<not_at<one<'\n', '\r'>>, Character>>>;
template <class Character>
using Quoted = sor<InQuotes<Character, '\''>, InQuotes<Character, '"'>>;
struct BytesMark : one<'b', 'B'> {};
struct RawMark : one<'r', 'R'> {};
struct RawText : seq<sor<seq<BytesMark, RawMark>, seq<RawMark, opt<BytesMark>>>, Quoted<any>> {};
struct EscapedText : seq<opt<BytesMark>, Quoted<seq<opt<one<'\\'>>, any>>> {};
struct Text : sor<RawText, EscapedText> {};

struct True : keyword<'t', 'r', 'u', 'e'> {};
struct False : keyword<'f', 'a', 'l', 's', 'e'> {};
struct Null : keyword<'n', 'u', 'l', 'l'> {};
struct In : keyword<'i', 'n'> {};
struct Literal : Token<sor<Double, Integer, Text, True, False, Null>> {};
struct Name : seq<not_at<sor<True, False, Null, In>>, identifier> {};

// Expressions, from the tightest binding to the loosest.

/// Every cycle of rules passes through this, which counts the levels.
template <class Rule>
struct Nested : seq<Rule> {};
struct Conditional;
using Expression = Nested<Conditional>;

/// Starts a run of any number of children.
template <char Bracket>
struct Open : Symbol<Bracket> {};
template <class Item, char Bracket>
using ItemsUntil = seq<opt<Item, star<Symbol<','>, Item>>, opt<Symbol<','>>, must<Symbol<Bracket>>>;

struct OptionalElement : if_must<Symbol<'?'>, Expression> {};
struct ListLiteral : seq<Open<'['>, ItemsUntil<sor<OptionalElement, Expression>, ']'>> {};
struct Entry : if_must<Expression, Symbol<':'>, Expression> {};
struct OptionalEntry : if_must<Symbol<'?'>, Entry> {};
struct MapLiteral : seq<Open<'{'>, ItemsUntil<sor<OptionalEntry, Entry>, '}'>> {};

struct Arguments : seq<Open<'('>, opt<list_must<Expression, Symbol<','>>>, must<Symbol<')'>>> {};
struct CallArguments : seq<Arguments> {};
struct Variable : success {};
struct Reference : seq<opt<Symbol<'.'>>, Token<Name>, sor<CallArguments, Variable>> {};
struct Group : if_must<Symbol<'('>, Expression, Symbol<')'>> {};
struct Primary : sor<Literal, Reference, Group, ListLiteral, MapLiteral> {};

struct MethodArguments : seq<Arguments> {};
struct Field : success {};
struct OptionalField : if_must<Symbol<'?'>, Token<Name>> {};
struct Selection : if_must<Symbol<'.'>, sor<OptionalField, seq<Token<Name>, sor<MethodArguments, Field>>>> {};
struct Key : seq<Expression> {};
struct OptionalKey : if_must<Symbol<'?'>, Expression> {};
struct Indexing : if_must<Symbol<'['>, sor<OptionalKey, Key>, Symbol<']'>> {};
struct Member : seq<Primary, star<sor<Selection, Indexing>>> {};

struct Unary;
template <char Operator>
struct Prefix : if_must<Symbol<Operator>, Nested<Unary>> {};
struct Unary : sor<Member, Prefix<'!'>, Prefix<'-'>> {};

template <class Operand, char... Operator>
struct Infix : if_must<Symbol<Operator...>, Operand> {};
struct Product : seq<Unary, star<sor<Infix<Unary, '*'>, Infix<Unary, '/'>, Infix<Unary, '%'>>>> {};
struct Sum : seq<Product, star<sor<Infix<Product, '+'>, Infix<Product, '-'>>>> {};
struct Membership : if_must<Token<In>, Sum> {};
struct Relation : seq<Sum, star<sor<Infix<Sum, '=', '='>, Infix<Sum, '!', '='>, Infix<Sum, '<', '='>, Infix<Sum, '<'>,
                                    Infix<Sum, '>', '='>, Infix<Sum, '>'>, Membership>>> {};
struct And : if_must<Symbol<'&', '&'>, Relation> {};
struct Conjunction : seq<Relation, star<And>> {};
struct Or : if_must<Symbol<'|', '|'>, Conjunction> {};
struct Disjunction : seq<Conjunction, star<Or>> {};
struct Branches : if_must<Symbol<'?'>, Disjunction, Symbol<':'>, Expression> {};
struct Conditional : seq<Disjunction, opt<Branches>> {};

struct Whole : must<Space, Expression, eof> {};

}  // namespace troupe::cel::grammar
