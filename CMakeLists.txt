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

# The web page is compiled in.
foreach(type html css js)
  file(READ adapters/http/web/page.${type} web_${type})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS adapters/http/web/page.${type})
endforeach()
configure_file(cmake/web_page.hpp.in generated/web_page.hpp @ONLY)
target_include_directories(troupe_adapters PRIVATE ${PROJECT_BINARY_DIR}/generated)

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
