set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Designated initialisers leave out fields on purpose. Fused multiply-add would change scores.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off -pthread)
# GCC 12 reports this inside std::variant and std::shared_ptr, where it is not so.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# It takes joined sources for headers.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
add_link_options(-pthread)
include_directories(${PROJECT_SOURCE_DIR})

if(TROUPE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(TROUPE_FUZZ)
  # Clang finds deprecated calls inside GCC 12's own std::stable_sort.
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-deprecated-declarations)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Paths below the base directory are hashed as relative ones, so that another checkout gets hits.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros
                                  CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

set(TROUPE_PCH_std <algorithm> <chrono> <deque> <functional> <map> <memory> <optional> <set> <span> <string>
    <variant> <vector> <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h> <absl/strings/str_cat.h>
    <absl/strings/str_join.h>)
set(TROUPE_PCH_caf ${TROUPE_PCH_std} <caf/all.hpp>)
set(TROUPE_PCH_json ${TROUPE_PCH_std} <simdjson.h> <nlohmann/json.hpp>)

# The sources of a folder are compiled as one, so that library templates are instantiated once for all of them.
function(troupe_join_sources target)
  if(CMAKE_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()

# A folder becomes the static library troupe_<folder>.
function(troupe_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" PCH LINKS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(troupe_${folder} STATIC ${sources})
  troupe_join_sources(troupe_${folder})
  target_link_libraries(troupe_${folder} PUBLIC ${layer_LINKS})
  if(layer_PCH)
    target_precompile_headers(troupe_${folder} PRIVATE ${TROUPE_PCH_${layer_PCH}})
  endif()
endfunction()
