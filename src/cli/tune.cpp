#include "reprise/tune/tune.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <numeric>

#include "commands.h"
#include "reprise/base/wrap.h"
#include "reprise/farm/launcher.h"
#include "reprise/study/names.h"
#include "warnings.h"

namespace reprise::cli {
namespace {

namespace fs = std::filesystem;

struct TuneOptions {
  std::string study, output;
  std::vector<std::string> overrides;
  tune::Options tuning;
  bool force = false;
};

/// Whether the file has exactly that text.
bool holds_text(const fs::path& path, const std::string& text) {
  std::ifstream stream(path, std::ios::binary);
  return std::ranges::equal(std::istreambuf_iterator<char>(stream), std::default_sentinel,
                            text.begin(), text.end());
}

void check_tuned_path(const TuneOptions& options, const study::Study& study) {
  const fs::path path = options.output;
  const auto refuse = [&](const std::string& cause, const char* remedy) {
    throw InputError({options.output}, cause, remedy);
  };
  std::vector<fs::path> inputs = paths_of(study.source);
  for (const study::Transfer& block : study.transfers)
    inputs.push_back(fs::path(study.source.file).parent_path() / block.from);
  std::error_code absent;
  const bool exists = fs::exists(fs::symlink_status(path, absent));
  if (!path.has_filename() || (exists && !fs::is_regular_file(path, absent)))
    refuse("this is not a plain file", "Give -o the name of a file, such as tuned.toml.");
  for (const fs::path& input : inputs) {
    if (fs::equivalent(path, input, absent))
      refuse("writing this would replace the input " + input.string(), "Give -o another path.");
  }
  if (exists && !options.force)
    refuse("this file exists", "Give -o another path, or add --force to replace it.");
  if (access((fs::absolute(path).parent_path() / ".").c_str(), W_OK) != 0) {
    refuse("cannot write here",
           "Give -o a path in a folder that exists, and that you may write to.");
  }
}

/// The file appears whole or not at all.
void write_whole(const fs::path& path, const std::string& text) {
  const fs::path partial = fmt::format("{}.partial-{}", path.string(), getpid());
  std::ofstream stream(partial, std::ios::binary);
  stream << text;
  stream.close();
  if (!stream) {
    const int cause = errno;
    fs::remove(partial);
    throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
  }
  fs::rename(partial, path);
}

std::vector<std::string> as_lines(std::string paragraph, std::size_t width) {
  std::ranges::replace_if(
      paragraph, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return wrapped(paragraph, width);
}

void print_entries(const std::vector<study::Entry>& entries) {
  constexpr std::size_t most_shown = 20;
  fmt::print("{}", entries.empty() ? "No key was added.\n" : "These keys were added:\n");
  for (const auto& [table, key, value] :
       std::span(entries).first(std::min(most_shown, entries.size())))
    fmt::print("  {}.{} = {}\n", fmt::join(table, "."), key, value);
  if (entries.size() > most_shown) fmt::print("  and {} more\n", entries.size() - most_shown);
}

void print_scores(const std::vector<tune::Score>& scores) {
  std::size_t width = std::string_view("problem").size();
  for (const tune::Score& score : scores) width = std::max(width, score.name.size());
  constexpr auto row = "{:{}}  {:7}  {:>5}  {:>7}  {:>7}{}\n";
  fmt::print(
      "\nRelative errors of the pilots (trainings from scratch, on seeds that the study does not "
      "use):\n");
  fmt::print(row, "problem", width, "method", "seeds", "median", "worst", "");
  for (const auto& [name, method, has_reference, errors] : scores) {
    if (errors.empty()) continue;
    fmt::print(row, name, width, study::name_of(method), errors.size(),
               fmt::format("{:.1e}", std::midpoint(errors[(errors.size() - 1) / 2],
                                                   errors[errors.size() / 2])),
               fmt::format("{:.1e}", errors.back()),
               has_reference ? "" : "  (no reference: these are residuals)");
  }
}

ExitStatus tune_study(TuneOptions& options) {
  for (const auto& [name, value, most] : {std::tuple("--error", options.tuning.error, 1),
                                          std::tuple("--effort", options.tuning.effort, 10'000)}) {
    if (value > 0 && value < most) continue;
    throw InputError({}, fmt::format("{} {} is not between 0 and {}", name, value, most),
                     "The defaults are --error 0.01, which is 1%, and --effort 1.");
  }
  const study::Study study = study::with_overrides_in_text(
      study::load(study::read_source(options.study, options.overrides)));
  check_tuned_path(options, study);
  // Its other warnings are mostly of the points, which are about to change.
  study::validate(study);
  for (const auto& warnings : {study.warnings, study.choices}) {
    for (const std::string& warning : warnings) warn(warning);
  }
  if (const auto launch = farm::find_launch(); launch && launch->rank == 1)
    warn("`tune` does not share its work between ranks, so each of them does all of it.");
  options.tuning.on_progress = [](const std::string& text) { fmt::print(stderr, "{}\n", text); };
  const tune::Tuning tuning = tune::tune(study, options.tuning);

  std::vector<std::string> closing{fmt::format(
      "`reprise tune` chose the keys marked \"tuned\", aiming at a relative error of {:g}.",
      options.tuning.error)};
  for (const std::string& note : tuning.notes)
    std::ranges::move(as_lines(note, terminal_width - 2), std::back_inserter(closing));
  const std::string text =
      study::text_with(text_moved_to(study, options.output), tuning.entries, "tuned", closing);
  // Under a launcher, another rank may have come to the same answer first.
  if (!holds_text(options.output, text)) {
    check_tuned_path(options, study);  // again, since time has passed
    write_whole(options.output, text);
  }

  print_entries(tuning.entries);
  print_scores(tuning.scores);
  for (const std::string& note : tuning.notes)
    fmt::print("\n{}\n", fmt::join(as_lines(note, terminal_width), "\n"));
  std::fflush(stdout);
  fmt::print(stderr, "Wrote {}.\n", options.output);
  return tuning.is_solved ? ExitStatus::done : ExitStatus::missed_tolerance;
}

}  // namespace

Action declare_tune(CLI::App& command) {
  const auto options = std::make_shared<TuneOptions>();
  command.description("Find a network, points and an optimiser that solve a study's problems.");
  command.add_option("STUDY", options->study, "The study file")->required();
  command.add_option("-o,--output", options->output, "The study to write")
      ->required()
      ->type_name("NEW.toml");
  command
      .add_option("--set", options->overrides,
                  "Change a key of the study and its copy, as in --set study.methods=trial")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_option("--error", options->tuning.error, "The relative RMS error to reach")
      ->capture_default_str();
  command
      .add_option("--effort", options->tuning.effort,
                  "Multiplies the work allowed, which is under a minute for one problem")
      ->capture_default_str();
  command.add_flag("--force", options->force, "Replace NEW.toml if it exists");
  command.footer(
      R"(Trains short pilot runs from scratch, and writes a copy of the study with the cheapest settings
found. Keys that the study sets or sweeps are kept, and so is RPROP where it reaches the error.
Exits with 3 if the error was missed or cannot be measured, and then writes the best found.

Example: reprise tune rod.toml -o rod_tuned.toml)");
  return [options] { return tune_study(*options); };
}

}  // namespace reprise::cli
