#include "cli/completion.hpp"

#include <absl/strings/str_split.h>

namespace troupe {
namespace {

/// CLI11 exposes an option's choices only in its type name, as `TEXT:{a,b}`.
std::vector<std::string> choices_of(const CLI::Option& option) {
  const auto type = option.get_type_name();
  const auto start = type.find('{');
  if (start == std::string::npos) return {};
  return absl::StrSplit(type.substr(start + 1, type.find('}') - start - 1), ',');
}

std::vector<std::string> candidates_in(const CLI::App& command, const std::string& before, bool wants_flag) {
  if (const auto* option = before.starts_with('-') ? command.get_option_no_throw(before) : nullptr;
      option && option->get_items_expected_min() > 0)
    return choices_of(*option);
  std::vector<std::string> found;
  for (const auto* option : command.get_options([](const CLI::Option* each) { return !each->get_group().empty(); })) {
    if (!wants_flag && option->get_positional()) std::ranges::move(choices_of(*option), std::back_inserter(found));
    if (wants_flag && !option->get_lnames().empty()) found.push_back("--" + option->get_lnames().front());
  }
  for (const auto* child : command.get_subcommands({})) found.push_back(child->get_name());
  return found;
}

}  // namespace

void print_completion_script(std::string_view shell, std::ostream& out) {
  if (shell == "bash") {
    out << R"(_troupe() { mapfile -t COMPREPLY < <(troupe __complete "${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _troupe troupe
)";
  } else if (shell == "zsh") {
    out << R"zsh(#compdef troupe
_troupe() {
  local -a found=(${(f)"$(troupe __complete "${(@)words[2,CURRENT]}")"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _troupe ]]; then _troupe; else compdef _troupe troupe; fi
)zsh";
  } else {
    out << R"(complete -c troupe -a '(troupe __complete (commandline -opc)[2..] (commandline -ct))'
)";
  }
}

void print_completions(const CLI::App& app, std::span<const std::string> words, std::ostream& out) {
  if (words.empty()) return;
  const auto* command = &app;
  std::string before;
  for (const auto& word : words.first(words.size() - 1)) {
    const auto named = command->get_subcommands([&](const CLI::App* each) { return each->get_name() == word; });
    if (!named.empty()) command = named.front();
    // Bash passes the `=` in --output=json as a separate word.
    if (word != "=") before = word;
  }
  const auto typed = words.back() == "=" ? "" : words.back();
  for (const auto& candidate : candidates_in(*command, before, typed.starts_with('-'))) {
    if (candidate.starts_with(typed)) out << candidate << '\n';
  }
}

}  // namespace troupe
