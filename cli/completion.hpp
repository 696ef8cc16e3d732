#pragma once

#include <ostream>
#include <span>
#include <string>

#include <CLI/CLI.hpp>

namespace troupe {

/// The first argument of the call that the scripts make.
inline constexpr std::string_view complete_command = "__complete";

/// `shell` is bash, zsh or fish.
void print_completion_script(std::string_view shell, std::ostream& out);

/// What the last of the words may become, one a line. Nothing where the shell should offer files.
void print_completions(const CLI::App& app, std::span<const std::string> words, std::ostream& out);

}  // namespace troupe
