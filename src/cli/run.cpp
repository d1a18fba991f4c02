#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <memory>

#include "commands.h"
#include "reprise/campaign/campaign.h"
#include "summariser.h"
#include "threads_option.h"

namespace reprise::cli {
namespace {

struct RunOptions {
  std::string study, output, shard = "0/1";
  campaign::Request request;
  int threads = 1;
  farm::Intervals intervals;
};

study::Shard parse_shard(std::string_view text) {
  constexpr int most_shards = 1'000'000;
  const auto number = [](std::string_view digits) {
    int value = -1;
    return std::from_chars(digits.begin(), digits.end(), value).ptr == digits.end() ? value : -1;
  };
  const std::size_t slash = text.find('/');
  const study::Shard shard{number(text.substr(0, slash)),
                           slash == text.npos ? -1 : number(text.substr(slash + 1))};
  if (shard.index < 0 || shard.index >= shard.count || shard.count > most_shards) {
    throw InputError({}, fmt::format("--shard {} names no part", text),
                     fmt::format("Write I/N, with I from 0 to N - 1 and N at most {}: --shard 0/4.",
                                 most_shards));
  }
  return shard;
}

ExitStatus run(RunOptions& options) {
  campaign::Request& request = options.request;
  request.study = options.study;
  request.output = options.output;
  campaign::prepare_to_stop(request);
  farm::Team team(options.intervals);
  use_threads(options.threads, team.rank() == 0);
  if (team.rank() > 0) return ExitStatus(campaign::serve(team));
  const ExitStatus status = report_errors([&] {
    request.shard = parse_shard(options.shard);
    Summariser summariser;
    const auto results = campaign::manage(team, request, {summariser.annotate()});
    if (!results) return ExitStatus::stopped;
    summariser.print(*results);
    return ExitStatus::done;
  });
  team.shut_down(int(status));
  return status;
}

}  // namespace

Action declare_run(CLI::App& command) {
  const auto options = std::make_shared<RunOptions>();
  command.description("Train a study's networks, alone or under MPI, and print a summary.");
  command.add_option("STUDY.toml", options->study, "The study file")->required()->type_name("");
  command.add_option("-o,--output", options->output, "The result file to write")
      ->required()
      ->type_name("OUT.h5");
  command
      .add_option("--set", options->request.overrides,
                  "Change a key of the study, as in --set study.seeds=3")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command
      .add_option("--shard", options->shard,
                  "Train only part I of N, counting from 0; `merge` joins the parts")
      ->type_name("I/N");
  add_threads_option(command, options->threads, "The threads that train each network (default: 1)");
  command.add_flag("--force", options->request.force,
                   "Start afresh, and replace whatever OUT.h5 holds");
  command.add_flag("--require-progress", options->request.require_progress,
                   "Fail if stopped before any new work is saved, so that a batch\njob is not "
                   "requeued for ever");
  command
      .add_option("--checkpoint-every", options->intervals.checkpoint,
                  "How often a long training saves its state")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.1, 1e6).description(""))
      ->capture_default_str();
  command
      .add_option("--rank-timeout", options->intervals.rank_timeout,
                  "How long an MPI rank may be silent before others take its work")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->capture_default_str();
  command.footer(
      "You can stop a study with Ctrl-C, or with the signal TERM or USR1. The exit status is then "
      "75,\n"
      "and the same command resumes it, on any number of ranks. Meanwhile the finished runs are "
      "kept in\n"
      "OUT.h5.journal, and long runs in progress in OUT.h5.checkpoints. If you add seeds or "
      "problems to\n"
      "a finished study, only the new runs are trained.\n\n"
      "Example: mpirun -n 2 reprise run studies/paper.toml -o paper.h5");
  return [options] { return run(*options); };
}

}  // namespace reprise::cli
