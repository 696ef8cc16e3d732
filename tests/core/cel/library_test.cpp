#include "tests/core/cel/expressions.hpp"

namespace troupe::test {
namespace {

TEST_CASE("CEL's string functions count code points", "[core]") {
  check_true({
      "size('héé') == 3 && ''.size() == 0",
      "'H100'.contains('10') && 'H100'.startsWith('H') && 'H100'.endsWith('00') && !'H100'.contains('h')",
      "'héllo'.charAt(1) == 'é' && 'hé'.charAt(2) == ''",
      "'élél'.indexOf('l') == 1 && 'élél'.indexOf('l', 2) == 3 && 'a'.indexOf('b') == -1 && ''.indexOf('a') == -1",
      "'élél'.lastIndexOf('é') == 2 && 'élél'.lastIndexOf('é', 1) == 0 && 'a'.lastIndexOf('ab') == -1",
      "'hé'.indexOf('') == 0 && 'hé'.lastIndexOf('') == 2 && 'hé'.indexOf('', 1) == 1 && 'a'.indexOf('a', 9) == -1",
      "'héllo'.substring(1) == 'éllo' && 'héllo'.substring(1, 3) == 'él' && 'hé'.substring(2, 2) == ''",
      "'ÉaB'.lowerAscii() == 'Éab' && 'éaB'.upperAscii() == 'éAB'",
      R"(' \t\u00a0a b\u3000\n'.trim() == 'a b' && '  '.trim() == '' && '\u200ba'.trim() != 'a')",
      "'aaa'.replace('a', 'bb') == 'bbbbbb' && 'aaa'.replace('a', 'b', 2) == 'bba' && 'aaa'.replace('aa', '') == 'a'",
      "'aa'.replace('a', 'b', 0) == 'aa' && 'aa'.replace('a', 'b', -1) == 'bb' && 'hé'.replace('', '-') == '-h-é-'",
      "'a,b,'.split(',') == ['a', 'b', ''] && 'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'a,b'.split(',', 0) == []",
      "'hé'.split('') == ['h', 'é'] && 'abc'.split('', 2) == ['a', 'bc']",
      "''.split(',') == [''] && ''.split('') == []",
      "['a', 'b'].join() == 'ab' && ['a', 'b'].join(', ') == 'a, b' && [].join('-') == ''",
  });
  check_errors({
      {"'a'.charAt(2) == ''", "index out of range: 2"},
      {"'a'.indexOf('a', -1) == 0", "index out of range: -1"},
      {"'a'.substring(-1) == ''", "index out of range: -1"},
      {"'a'.substring(0, 2) == ''", "index out of range: 2"},
      {"'ab'.substring(2, 1) == ''", "invalid substring range"},
      {"[1].join() == '1'", "no such overload"},
      {"'a'.contains(1)", "no such overload: contains of (string, int)"},
      {"contains('a', 'a')", "no such overload"},
  });
}

TEST_CASE("CEL's regular expressions are RE2's, and unanchored", "[core]") {
  check_true({
      R"('H100'.matches('1') && !'H100'.matches('^1') && matches('H100', r'(?i)^h\d{3}$') && 'é'.matches('^.$'))",
      R"('H100'.matches('^' + device.attributes['d.io'].model) && ''.matches('') && 'é'.matches(r'^\pL+$'))",
      "'a12b3'.find('[0-9]+') == '12' && 'a'.find('[0-9]') == ''",
      "'a12b3'.findAll('[0-9]+') == ['12', '3'] && 'a12b3'.findAll('[0-9]', 2) == ['1', '2']",
      "'aa'.findAll('a', 0) == [] && 'aa'.findAll('a', -1) == ['a', 'a'] && 'aa'.findAll('^a') == ['a']",
      "'éaab'.findAll('a*') == ['', 'aa', ''] && ''.findAll('') == [''] && ''.find('a').findAll('') == ['']",
      "true || 'a'.matches('(')",
  });
  check_errors({
      {"'a'.matches('(')", "error parsing regexp"},
      {"'a'.find('(?=' + 'a)') == ''", "error parsing regexp"},
      {"'a'.matches(1)", "no such overload"},
  });
}

TEST_CASE("CEL's list functions add, order and search", "[core]") {
  check_true({
      "[1, 2].sum() == 3 && [0.5, 1.0].sum() == 1.5 && [1u].sum() == 1u && [].sum() == 0",
      "[2, 1, 3].min() == 1 && [2, 3, 1].max() == 3 && ['b', 'a'].min() == 'a'",
      "[1, 1, 2].isSorted() && !['b', 'a'].isSorted() && [].isSorted()",
      "[1, 2, 2].indexOf(2) == 1 && [1, 2, 2].lastIndexOf(2) == 2 && [].indexOf(1) == -1 && [1].lastIndexOf(2) == -1",
      "sets.contains([1, 2], [2.0]) && sets.contains([], []) && !sets.contains([1], [1, 2])",
      "sets.intersects([1, 2], [2, 3]) && !sets.intersects([1], []) && !sets.intersects([1], [2])",
      "sets.equivalent([1, 2, 2], [2, 1]) && !sets.equivalent([1], [1, 2]) && !sets.equivalent([1, 2], [1])",
  });
  check_errors({
      {"[9223372036854775807, 1, 1].sum() > 0", "integer overflow"},
      {"['a'].sum() == 'a'", "no such overload"},
      {"[].min() == 0", "min called on empty list"},
      {"[[]].max() == []", "no such overload"},
      {"[1, 'a'].isSorted()", "no such overload"},
  });
}

TEST_CASE("CEL's quantities are exact to a billionth", "[core]") {
  check_true({
      "quantity('1Ki') == quantity('1024') && quantity('0.2G') == quantity('2e8') && quantity('1') != 1",
      "isQuantity('1.3Gi') && !isQuantity('200K') && !isQuantity('') && !isQuantity(' 1')",
      "sign(quantity('1n')) == 1 && sign(quantity('0')) == 0 && sign(quantity('-1')) == -1",
      "quantity('50M').compareTo(quantity('50Mi')) == -1 && quantity('1').compareTo(quantity('1000m')) == 0",
      "quantity('1n').isLessThan(quantity('2n')) && quantity('1m').isGreaterThan(quantity('999u'))",
      "!quantity('1').isLessThan(quantity('1')) && !quantity('1').isGreaterThan(quantity('1'))",
      "quantity('0.1n') == quantity('1n') && quantity('9Ei') == quantity('9223372036854775807')",
      "quantity('50k').add(20).sub(quantity('100k')).sub(-50000).add(quantity('1u')) == quantity('20000001u')",
      "device.capacity['d.io'].memory.sub(quantity('80Gi')).add(1).asInteger() == 1",
      "quantity('50k').isInteger() && !quantity('500m').isInteger() && !quantity('10E').isInteger()",
      "quantity('9223372036854775807').add(1).sub(2).asInteger() == 9223372036854775806",
      "quantity('0').add(-9223372036854775808).asInteger() == -9223372036854775808",
      "quantity('100m').asApproximateFloat() == 0.1 && quantity('80Gi').asApproximateFloat() == 85899345920.0",
      "quantity('1e40').isGreaterThan(quantity('1e20')) && quantity('-1e40').isLessThan(quantity('1e40'))",
      "!quantity('1e40').isInteger() && sign(quantity('-1e40')) == -1",
  });
  check_errors({
      {"quantity('4GB') == quantity('1')", R"("4GB" is not a quantity)"},
      {"quantity('1.5').asInteger() == 1", "cannot convert value to integer"},
      {"quantity('1') < quantity('2')", "no such overload"},
      {"quantity('1').isLessThan(2)", "no such overload"},
      {"quantity('1e40') == quantity('1e41')", "too large for an exact answer"},
      {"sign(quantity('1e40').sub(1)) == 1", "too large for an exact answer"},
      {"quantity('1e40').asApproximateFloat() > 0.0", "too large for an exact answer"},
  });
}

TEST_CASE("CEL's versions follow semver.org", "[core]") {
  check_true({
      "cel.bind(v, semver('1.2.3-rc.1+b'), [v.major(), v.minor(), v.patch()] == [1, 2, 3])",
      "semver('1.10.0').isGreaterThan(semver('1.9.0')) && semver('1.0.0').compareTo(semver('1.0.1')) == -1",
      "semver('1.0.0+a') == semver('1.0.0+b') && semver('1.0.0-rc').isLessThan(semver('1.0.0'))",
      R"(cel.bind(l, ['2', '11', '1a', 'a', 'a.1', 'a.b', 'b'].map(s, semver('1.0.0-' + s)),
                  l.all(i, a, l.all(j, b, a.compareTo(b) == (i < j ? -1 : i > j ? 1 : 0)))))",
      "['0.0.0', '1.0.0-a-b.0+01.-', '1.0.0+a-b'].all(s, isSemver(s))",
      "['', '1', '1.0', 'v1.0.0', '01.0.0', '1.0.0.0', '1.0.0-', '1.0.0+', '1..0'].all(s, !isSemver(s))",
      "['1.0.0-01', '1.0.0-a..b', '1.0.0-a.', '1.0.0-a_b', '1.0.0+a+b', ' 1.0.0'].all(s, !isSemver(s))",
      "semver('v1', true) == semver('1.0.0') && semver('01.02', true) == semver('1.2.0')",
      "semver('1.0.00-rc.1', true) == semver('1.0.0-rc.1') && !isSemver('v1.0.0', false)",
      "['', 'v', '1.', '1.0-rc', 'vv1', '1.x'].all(s, !isSemver(s, true))",
      "'1.0.0' != semver('1.0.0') && !('1.0.0' == semver('1.0.0')) && semver('1.0.0') != '1.0.0'",
  });
  check_errors({
      {"semver('1.0.0') == '1.0.0'", "no such overload"},
      {"semver('1.0.0') < semver('2.0.0')", "no such overload"},
      {"semver('1.0.0').isLessThan(quantity('1'))", "no such overload"},
      {"semver('1.0').major() == 1", R"("1.0" is not a semantic version)"},
      {"semver('9223372036854775808.0.0').major() > 0", "integer overflow"},
  });
}

TEST_CASE("CEL fails on what a description does not hold exactly", "[core]") {
  const DeviceDescription device{.attributes = {{"d.io/v", SemanticVersion{"1.0"}}},
                                 .capacity = {{"d.io/huge", Quantity::parse("1e30").value()}}};
  check_true({"device.capacity['d.io'].huge.isGreaterThan(quantity('1Ei'))"}, device);
  check_errors({{"device.capacity['d.io'].huge.isLessThan(quantity('1e20'))", "too large for an exact answer"},
                {"device.capacity['d.io'].huge.isInteger()", "too large for an exact answer"},
                {"device.attributes['d.io'].?v.hasValue()", "is not a semantic version"}},
               device);
}

}  // namespace
}  // namespace troupe::test
