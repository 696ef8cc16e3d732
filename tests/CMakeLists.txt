find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(troupe_support STATIC support/builders.cpp support/world.cpp)
troupe_join_sources(troupe_support)
target_link_libraries(troupe_support PUBLIC troupe_actors troupe_adapters)

# Apart, because it is too slow unless it is optimised.
file(GLOB sources CONFIGURE_DEPENDS reference/*.cpp)
add_library(troupe_reference STATIC ${sources})
troupe_join_sources(troupe_reference)
target_link_libraries(troupe_reference PUBLIC troupe_core)
target_precompile_headers(troupe_reference REUSE_FROM troupe_core)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(troupe_tests support/main.cpp fuzz/targets.cpp ${sources})
troupe_join_sources(troupe_tests)
target_link_libraries(troupe_tests PRIVATE troupe_cli troupe_support troupe_reference Catch2::Catch2 OpenSSL::Crypto rapidcheck)
# The code under test is optimised; the tests themselves compile faster without.
target_compile_options(troupe_tests PRIVATE -O0)
target_compile_definitions(troupe_tests PRIVATE TROUPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(troupe_tests PRIVATE ${TROUPE_PCH_json} <catch2/catch.hpp>)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

foreach(layer core messages runtime actors adapters cli)
  add_test(NAME ${layer} COMMAND troupe_tests "[${layer}]")
endforeach()

file(GLOB sources CONFIGURE_DEPENDS faults/*.cpp)
add_executable(troupe_faults ${sources})
troupe_join_sources(troupe_faults)
target_link_libraries(troupe_faults PRIVATE troupe_support)
add_test(NAME faults COMMAND troupe_faults 1 200)

# Only the fuzz preset has libFuzzer's main. The others just compile it.
if(TROUPE_FUZZ)
  add_executable(troupe_fuzz fuzz/main.cpp fuzz/targets.cpp)
  target_link_options(troupe_fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(troupe_fuzz OBJECT fuzz/main.cpp)
endif()
target_link_libraries(troupe_fuzz PRIVATE troupe_adapters)

add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${PROJECT_BINARY_DIR})

add_test(NAME e2e COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/e2e/run.py $<TARGET_FILE:troupe>)
set_tests_properties(e2e PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1500
                                    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts:${PROJECT_SOURCE_DIR}/bench;PYTHONDONTWRITEBYTECODE=1")
