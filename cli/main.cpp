#include <filesystem>
#include <iostream>

#include "cli/command_line.hpp"

int main(int argc, char** argv) {
  return troupe::run_command_line({argv + 1, argv + argc}, std::cout, std::cerr,
                                  std::filesystem::path{argv[0]}.filename().string());
}
