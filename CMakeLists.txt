cmake_minimum_required(VERSION 3.25)
project(troupe VERSION 0.1.0 LANGUAGES C CXX)

option(TROUPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TROUPE_FUZZ "Instrument for libFuzzer, which takes Clang" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

# Each layer may include and link only those listed before it; adapters and actors do not know each other.
troupe_layer(core PCH std LINKS absl::flat_hash_map absl::flat_hash_set absl::hash absl::inlined_vector
                                absl::strings absl::time Boost::headers nlohmann_json::nlohmann_json
                                PkgConfig::re2 taocpp::pegtl)
troupe_layer(messages LINKS troupe_core CAF::core)
troupe_layer(runtime LINKS troupe_messages spdlog::spdlog prometheus-cpp::core CAF::io OpenSSL::SSL)
troupe_layer(actors PCH caf LINKS troupe_runtime)
troupe_layer(adapters PCH json LINKS troupe_runtime simdjson::simdjson PkgConfig::yaml CURL::libcurl PkgConfig::httplib
                                      OpenSSL::SSL ZLIB::ZLIB)
troupe_layer(cli LINKS troupe_actors troupe_adapters CLI11::CLI11)

# The web page is compiled in. Its modules are joined into one, so their names must differ, and only the last, main.js,
# may use another while it loads.
file(GLOB web_modules CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/adapters/http/web adapters/http/web/*.js)
list(REMOVE_ITEM web_modules main.js)
foreach(name page.html page.css ${web_modules} main.js)
  cmake_path(GET name EXTENSION type)
  file(READ adapters/http/web/${name} text)
  string(APPEND web${type} "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS adapters/http/web/${name})
endforeach()
string(REGEX REPLACE "\n(import {[^;]*;|export )" "\n" web.js "${web.js}")
configure_file(cmake/web_page.hpp.in generated/web_page.hpp @ONLY)
target_include_directories(troupe_adapters PRIVATE ${PROJECT_BINARY_DIR}/generated)
# So that a change to the page rebuilds little. The linter is faster with few units.
if(NOT CMAKE_UNITY_BUILD)
  set_property(SOURCE adapters/http/page.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endif()

set_property(SOURCE cli/version.cpp PROPERTY COMPILE_DEFINITIONS TROUPE_VERSION="${PROJECT_VERSION}")
add_executable(troupe cli/main.cpp)
target_link_libraries(troupe PRIVATE troupe_cli)
# It keeps small objects of one size together, which matters with a large heap. The sanitizers bring their own.
if(NOT TROUPE_SANITIZE)
  target_link_libraries(troupe PRIVATE PkgConfig::jemalloc)
endif()

include(cmake/package.cmake)

enable_testing()
add_subdirectory(tests)
add_subdirectory(bench)
