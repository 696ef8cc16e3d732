#include "tests/core/cel/expressions.hpp"

namespace troupe::test {
namespace {

TEST_CASE("CEL sees a device by domain", "[core]") {
  check_true({
      "device.driver == 'd.io' && !device.allowMultipleAllocations",
      "device.attributes['d.io'].ok && device.attributes['d.io']['model'] == 'H100'",
      "device.attributes[device.driver].index == 3 && device.attributes['d.io.x'].root == 'r'",
      "device.attributes['d.io'].v == semver('570.1.2')",
      "device.capacity['d.io'].memory == quantity('81920Mi')",
      "'d.io.x' in device.attributes && !('y.io' in device.attributes) && !('y.io' in device.capacity)",
      "device.attributes['y.io'] == {} && size(device.capacity['y.io']) == 0",
      "has(device.attributes['d.io'].ok) && !has(device.attributes['y.io'].ok)",
      "size(device.attributes) == 2 && device.attributes.all(domain, domain.startsWith('d.io'))",
  });
  check_errors({
      {"device.attributes['d.io'].modle == 'a'", "no such key: modle"},
      {"device.capacity['y.io'].memory == quantity('1')", "no such key: memory"},
      {"device.driver.name == 'a'", "no such key: name"},
      {R"(device.attributes['d.io']['a\nb'])", R"(no such key: a\x0ab)"},
      {"device.attributes['d.io'].index", "the result is of type int, not bool"},
  });
}

TEST_CASE("CEL reads every kind of literal", "[core]") {
  check_true({
      "null == null && true != false",
      "0x1F == 31 && 010 == 10 && -0x10 == -16 && 0xfu == 15U",
      "-9223372036854775808 < 9223372036854775807 && 18446744073709551615u > 0u",
      "1.5 == 15e-1 && .5 == 0.5 && 1E+2 == 100.0 && -.5 < 0.0 && 1e-999 == 0.0",
      R"('a"' == "a\"" && '' == "")",
      R"('\a\b\f\n\r\t\v\\\?\`\'' == '\x07\x08\x0c\x0a\x0d\x09\x0b\x5c\x3f\x60\x27')",
      R"('\u00e9' == 'é' && '\351' == 'é' && '\XE9' == 'é' && '\u20ac' == '€' && '\U0001F600' == '😀')",
      R"(r'\d' == '\\d' && R"\" == '\\')",
      R"("""a"b\n""" == 'a"b\n' && r"""\n""" == '\\n' && """""" == '')",
      R"(b'\xff' == b'\377' && size(b'é') == 2 && br'\n' == b'\\n')",
      "[1, 2,] == [1, 2] && {'a': 1,} == {'a': 1} && [] != [[]]",
      "{'a': 1, 'b': 2, 'a': 3} == {'b': 2, 'a': 3}",
      ".device.driver == 'd.io' // a comment",
  });
  check_errors({
      {"{[]: 1} == {}", "no such overload"},
  });
}

TEST_CASE("CEL's operators bind and compute as its definition says", "[core]") {
  check_true({
      "1 + 2 * 3 == 7 && (1 + 2) * 3 == 9 && 10 - 3 - 2 == 5 && 12 / 3 / 2 == 2 && 2-1 == 1",
      "-7 / 2 == -3 && -7 % 2 == -1 && 7u / 2u == 3u && 7u % 2u == 1u && 2u * 3u - 1u + 2u == 7u",
      "1.5 * 2.0 - 1.0 + 0.5 == 2.5 && 1.0 / 0.0 > 1e308 && -(1.5) == -1.5",
      "--1 == 1 && !!true && -(1 + 1) == -2 && - 1 == -1",
      "true || false && false",
      "(false ? 1 : true ? 2 : 3) == 2 && (true ? 1 : 1 / 0) == 1",
      "'a' + 'b' == 'ab' && b'a' + b'b' == b'ab' && [1] + [2] == [1, 2]",
      R"(1 < 2 && 2 <= 2 && 3 > 2 && 2 >= 2 && false < true && 'a' < 'b' && 'z' < 'é' && b'a' < b'\xff')",
      "1 == 1.0 && 1 == 1u && -1 < 0u && 3 < 3.5 && 18446744073709551615u > 9223372036854775807",
      "1 != '1' && !(1 == '1') && null != 0 && 'a' != b'a' && [1] == [1.0] && {1: 'a'} == {1u: 'a'}",
      "{'a': 1} != {'a': 2} && {'a': 1} != {'b': 1} && [1] != [1, 1]",
      "0.0 / 0.0 != 0.0 / 0.0 && !(0.0 / 0.0 in {0: 1})",
      "2 in [1, 2.0] && !(3 in []) && 'a' in {'a': 1} && 1.0 in {1: 1} && !([] in {1: 1})",
      "[7, 8][1] == 8 && [7][0u] == 7 && [7][0.0] == 7 && {true: 1, 2: 3, 'a': 4, false: 5}[false] == 5",
      "size([1]) == 1 && [1].size() == 1 && {1: 2}.size() == 1",
  });
  check_errors({
      {"9223372036854775807 + 1 > 0", "integer overflow"},
      {"-9223372036854775808 - 1 > 0", "integer overflow"},
      {"4294967296 * 4294967296 > 0", "integer overflow"},
      {"-(-9223372036854775808) > 0", "integer overflow"},
      {"-9223372036854775808 / -1 > 0", "integer overflow"},
      {"-9223372036854775808 % -1 > 0", "integer overflow"},
      {"0u - 1u > 0u", "unsigned integer overflow"},
      {"18446744073709551615u * 18446744073709551615u > 0u", "unsigned integer overflow"},
      {"1 / 0 == 0", "division by zero"},
      {"1u % 0u == 0u", "modulus by zero"},
      {"1 + 1.0 == 2", "no such overload: + of (int, double)"},
      {"1 < 'a'", "no such overload"},
      {"[1] < [2]", "no such overload"},
      {"!1", "no such overload"},
      {"1 ? true : true", "no such overload"},
      {"1 in 1", "no such overload"},
      {"0.0 / 0.0 < 1.0", "NaN values cannot be ordered"},
      {"[1][1] == 1", "index out of bounds: 1"},
      {"[1][-1] == 1", "index out of bounds: -1"},
      {"[1][0.5] == 1", "no such overload"},
      {"{1: 1}[2] == 1", "no such key: 2"},
      {"[1 / 0] == []", "division by zero"},
      {"{1: 1 / 0} == {}", "division by zero"},
  });
}

TEST_CASE("CEL's logic absorbs an error that cannot change the result", "[core]") {
  check_true({
      "1 / 0 == 1 || true",
      "true || 1 / 0 == 1",
      "!(1 / 0 == 1 && false) && !(false && 1 / 0 == 1)",
      "'a' || false || true",
      "[0, 1].exists(x, 1 / x == 1) && ![0, 1].all(x, 1 / x == 2)",
  });
  check_errors({
      {"1 / 0 == 1 || false", "division by zero"},
      {"true && 1 / 0 == 1 && {}.a", "division by zero"},
      {"true && 1", "no such overload"},
      {"[0, 1].all(x, 1 / x == 1)", "division by zero"},
      {"[0, 1].exists(x, 1 / x == 2)", "division by zero"},
      {"[1, 1, 0].exists_one(x, 1 / x == 1)", "division by zero"},
  });
}

TEST_CASE("CEL converts between types", "[core]") {
  check_true({
      "type(1) == int && type(1u) == uint && type(1.0) == double && type('') == string && type(b'') == bytes",
      "type(true) == bool && type([]) == list && type({}) == map && type(null) == null_type && type(int) == type",
      "type(optional.none()) == optional_type && type(quantity('1')) != type(semver('1.0.0')) && dyn(1) == 1",
      "int('-12') == -12 && int(2.9) == 2 && int(-2.9) == -2 && int(2u) == 2 && int(2) == 2",
      "uint('12') == 12u && uint(2.9) == 2u && uint(2) == 2u",
      "double('+1.5e1') == 15.0 && double(2) == 2.0 && double(2u) == 2.0 && double('-Inf') < -1e308",
      R"(string(-3) == '-3' && string(3u) == '3' && string(true) == 'true' && string(b'\xc3\xa9') == 'é')",
      "string(1.5) == '1.5' && string(100000.0) == '100000' && string(1234567.0) == '1.234567e+06'",
      "string(0.0001) == '0.0001' && string(0.00001) == '1e-05' && string(1.0 / 0.0) == '+Inf'",
      R"(bool('true') && bool('T') && !bool('0') && bytes('é') == b'\xc3\xa9')",
  });
  check_errors({
      {"int('1.5') == 1", "type conversion error"},
      {"uint('-1') == 1u", "type conversion error"},
      {"double('1e999') > 0", "type conversion error"},
      {"double('') > 0", "type conversion error"},
      {"bool('yes')", "type conversion error"},
      {"int(1e19) > 0", "integer overflow"},
      {"int(0.0 / 0.0) > 0", "integer overflow"},
      {"int(9223372036854775808u) > 0", "integer overflow"},
      {"uint(-1) > 0", "unsigned integer overflow"},
      {"uint(2e19) > 0", "unsigned integer overflow"},
      {R"(string(b'\xc0\x80') == '')", "invalid UTF-8"},
      {R"(string(b'\xed\xa0\x80') == '')", "invalid UTF-8"},
      {"int(true) == 1", "no such overload"},
  });
}

TEST_CASE("CEL's macros range over lists and maps", "[core]") {
  check_true({
      "has({'a': 1}.a) && !has({'a': 1}.b)",
      "cel.bind(x, 1, cel.bind(y, x + 1, cel.bind(x, x + y, x == 3)) && x == 1)",
      "cel.bind(unused, 1 / 0, true) && cel.bind(device, 1, device == 1) && cel.bind(int, 1, int == 1)",
      "cel.bind(sets, 'ab', sets.size() == 2)",
      "[].all(x, false) && ![].exists(x, true) && [1, 2].all(x, x > 0) && {'a': 1}.exists(k, k == 'a')",
      "[1, 2].exists_one(x, x == 2) && ![2, 2].exists_one(x, x == 2) && ![].exists_one(x, true)",
      "[1, 2, 3].map(x, x * 2).filter(x, x > 2) == [4, 6] && [1, 2, 3].map(x, x > 1, x * 2) == [4, 6]",
      "{'a': 1, 'b': 2}.filter(k, k == 'b') == ['b'] && [[1], [2]].map(x, x.map(x, x + 1)) == [[2], [3]]",
      "[5, 6].all(i, v, v == i + 5) && {'a': 1}.exists(k, v, k == 'a' && v == 1)",
      "[5, 5].existsOne(i, v, i == 1 && v == 5) && {'a': 1, 'b': 2}.exists_one(k, v, v == 2)",
      "[5, 6].transformList(i, v, i + v) == [5, 7] && [5, 6].transformList(i, v, i > 0, v) == [6]",
      "[5, 6].transformMap(i, v, v * 2) == {0: 10, 1: 12} && {'a': 1, 'b': 2}.transformMap(k, v, v > 1, 0) == {'b': 0}",
      "{'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'}",
      "[5, 6].transformMapEntry(i, v, i > 0, {v: i}) == {6: 1}",
  });
  check_errors({
      {"has({}.a.b)", "no such key: a"},
      {"cel.bind(x, 1 / 0, x == 1)", "division by zero"},
      {"'ab'.all(x, true)", "no such overload"},
      {"[1].filter(x, x) == []", "no such overload"},
      {"[0].map(x, 1 / x) == []", "division by zero"},
      {"[1, 1].transformMapEntry(i, v, {v: i}) == {}", "already exists"},
      {"[1].transformMapEntry(i, v, v) == {}", "no such overload"},
  });
  check_problems({
      {"has(device)", "wrong arguments to has()"},
      {"has(device['driver'])", "wrong arguments to has()"},
      {"[1].all(1, true)", "wrong arguments to all()"},
      {"[1].all(x)", "wrong arguments to all()"},
      {"[1].all(x, x, true)", "wrong arguments to all()"},
      {"cel.bind(x, 1)", "wrong arguments to cel.bind()"},
      {"cel.bind(x, x, true)", R"(undeclared reference to "x")"},
      {"[1].all(x, true) && x", R"(undeclared reference to "x")"},
  });
}

TEST_CASE("CEL's optionals stand for what may be absent", "[core]") {
  check_true({
      "device.attributes['d.io'].?absent.orValue(7) == 7 && device.attributes['d.io'][?'model'].value() == 'H100'",
      "[1][?0].hasValue() && ![1][?1].hasValue() && !{}[?'a'].hasValue()",
      "{'a': {'b': 1}}.?a.b == optional.of(1) && {'a': {}}.?a.b == optional.none() && !{}.?a.b[0].hasValue()",
      "has({'a': {'b': 1}}.?a.b) && !has({}.?a.b)",
      "[?optional.of(1), ?optional.none(), 2] == [1, 2] && {?'a': {}.?x, ?'b': optional.of(1)} == {'b': 1}",
      "optional.none().or(optional.of(1)).value() == 1 && optional.of(1).or(1 / 0).orValue(1 / 0) == 1",
      "optional.of(1).optMap(x, x + 1) == optional.of(2) && !optional.none().optMap(x, 1 / 0).hasValue()",
      "optional.of([1]).optFlatMap(x, x[?0]).value() == 1 && !optional.of([]).optFlatMap(x, x[?0]).hasValue()",
      "[1, 2].first().value() == 1 && [1, 2].last().value() == 2 && ![].first().hasValue() && ![].last().hasValue()",
      "[null, false, 0, 0u, 0.0, '', b'', [], {}].all(x, !optional.ofNonZeroValue(x).hasValue())",
      "[true, 1, 'a', [0], {0: 0}].all(x, optional.ofNonZeroValue(x).value() == x)",
      "optional.of(1) != optional.none() && optional.of(1) != 1",
  });
  check_errors({
      {"optional.none().value()", "optional.none() dereference"},
      {"{}.a.?b.orValue(true)", "no such key: a"},
      {"true.orValue(true)", "no such overload"},
      {"[?1] == []", "no such overload"},
      {"optional.of(1).optFlatMap(x, x).hasValue()", "no such overload"},
  });
}

TEST_CASE("a CEL syntax error has its position", "[core]") {
  check_problems({
      {"", "syntax error at line 1, column 1: unexpected end"},
      {"1 +", "line 1, column 4: unexpected end"},
      {"'é' = 1", R"(line 1, column 5: unexpected "= 1")"},
      {"(true", "unexpected end"},
      {"[1 2]", "column 4"},
      {"size(1,)", "column 8"},
      {"{1}", "column 3"},
      {"true ? 1", "unexpected end"},
      {"device.", "unexpected end"},
      {"device.in", "column 8"},
      {"'open", "column 6: unexpected end"},
      {"Message{a: 1}", "column 8"},
      {"1 == 9223372036854775808", "column 6: the number is out of range"},
      {"18446744073709551616u", "out of range"},
      {"-1u", "out of range"},
      {"1e999", "out of range"},
      {R"('\d')", "column 1: the string has a bad escape"},
      {R"('\x4')", "bad escape"},
      {R"('\400')", "bad escape"},
      {R"('\ud800')", "bad escape"},
      {R"(b'\u0041')", "bad escape"},
  });
}

TEST_CASE("CEL functions that troupe lacks are refused by name", "[core]") {
  check_problems({
      {"url('https://a').getHost() == 'a'", R"(troupe does not support the function "url")"},
      {"true || isIP('::1')", R"("isIP")"},
      {"cidr('10.0.0.0/8').containsIP('10.0.0.1')", R"("cidr")"},
      {"ip.isCanonical('::1')", R"("ip.isCanonical")"},
      {"format.dns1123Label().validate('a').hasValue()", R"("format.dns1123Label")"},
      {"'%d'.format([1]) == '1'", R"("format")"},
      {"strings.quote('a') == 'a'", R"("strings.quote")"},
      {"timestamp('2020-01-01T00:00:00Z') > 0", R"("timestamp")"},
      {"duration('1s') > 0", R"("duration")"},
      {"[1].sort() == [1]", R"("sort")"},
      {"[1].sortBy(x, x) == [1]", R"("sortBy")"},
      {"[1].slice(0, 1) == [1]", R"("slice")"},
      {"[[1]].flatten() == [1]", R"("flatten")"},
      {"[1].distinct() == [1]", R"("distinct")"},
      {"lists.range(1) == [0]", R"("lists.range")"},
  });
}

TEST_CASE("CEL text may span lines", "[core]") {
  check_true({"\ttrue // one\n&&\r\n true", "'''a\r\n'b''' == 'a\\n\\'b'"});
  check_problems({{"true &&\n  )", "line 2, column 3"}, {"'a\nb' == ''", "line 1, column 3"}, {"'\xff'", "UTF-8"}});
}

TEST_CASE("a copy of a CEL selector outlives the original and its text", "[core]") {
  const auto copy = [] {
    const std::string text = "device.driver.matches('^d') && device.allowMultipleAllocations";
    const cel::DeviceSelector original{text};
    return std::vector{original};
  }();
  CHECK(copy[0].test({.driver = "d.io", .allow_multiple_allocations = true}).matches);
  CHECK_FALSE(copy[0].test({.driver = "e.io", .allow_multiple_allocations = true}).matches);
}

}  // namespace
}  // namespace troupe::test
