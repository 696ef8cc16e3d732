find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/reference/")
add_executable(troupe_tests ${sources})

# Apart, because it is too slow unless it is optimised.
file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.cpp)
add_library(troupe_reference STATIC ${reference_sources})
target_link_libraries(troupe_reference PUBLIC troupe_core)
target_precompile_headers(troupe_reference REUSE_FROM troupe_core)

target_link_libraries(troupe_tests PRIVATE troupe_cli troupe_reference Catch2::Catch2 OpenSSL::Crypto rapidcheck)
# The code under test is optimised; the tests themselves compile faster without.
target_compile_options(troupe_tests PRIVATE -O0)
target_compile_definitions(troupe_tests PRIVATE TROUPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(troupe_tests PRIVATE ${TROUPE_PCH_json} <catch2/catch.hpp>)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

foreach(layer core messages runtime actors adapters cli)
  add_test(NAME ${layer} COMMAND troupe_tests "[${layer}]")
endforeach()

add_test(NAME e2e COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/e2e/run.py $<TARGET_FILE:troupe>)
set_tests_properties(e2e PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1500
                                    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts;PYTHONDONTWRITEBYTECODE=1")
