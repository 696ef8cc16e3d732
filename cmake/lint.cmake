# What scripts/lint.sh loads into clang-tidy, which also supplies its symbols.
execute_process(COMMAND llvm-config-19 --includedir OUTPUT_VARIABLE llvm_headers OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
add_library(tidy_scope MODULE scripts/tidy_scope.cpp)
target_include_directories(tidy_scope SYSTEM PRIVATE ${llvm_headers})
