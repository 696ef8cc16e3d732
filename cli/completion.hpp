#pragma once

#include <ostream>
#include <span>
#include <string>

#include <CLI/CLI.hpp>

namespace troupe {

/// The hidden subcommand that the completion scripts call.
inline constexpr std::string_view complete_command = "__complete";

/// `shell` is bash, zsh or fish.
void print_completion_script(std::string_view shell, std::ostream& out);

/// Prints the completions of the last word, one on each line. Prints nothing where the shell should complete files.
void print_completions(const CLI::App& app, std::span<const std::string> words, std::ostream& out);

}  // namespace troupe
