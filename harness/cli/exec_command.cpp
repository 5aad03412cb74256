#include "harness/base/error.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/running.hpp"
#include "harness/scenario/service/app.hpp"

namespace poolchaos {

int exec_command(const Names& words) {
  Arguments arguments(
      "Usage: poolchaos exec SCENARIO|DIR... --app FILE [OPTIONS] [-- COMMAND...]\n"
      "       poolchaos exec SCENARIO [OPTIONS] -- COMMAND...\n\n"
      "Runs any program, unmodified, in the client's place under the scenario's faults. It finds the "
      "database at\n"
      "db.test, and in DATABASE_URL and other variables. The scenario's http workloads drive it; without "
      "one, each\n"
      "wait for the database on the wire is judged as a call. With --app, any scenario's steps become "
      "requests.",
      "The exit status is as for `poolchaos run`.\n\n"
      "Examples:\n"
      "  poolchaos exec gate --app poolchaos.json\n"
      "  poolchaos exec gate http --app poolchaos.json --dependency payments\n"
      "  poolchaos exec programs/http-service -- java -jar orders.jar\n"
      "  poolchaos exec programs/client --engine postgresql -- psql -c 'SELECT pg_sleep(3)'");
  arguments.option(
      "app", "FILE",
      "a service file: how it starts, its dependencies and its requests; `poolchaos init` writes one");
  arguments.repeatable("dependency", "NAME",
                       "the one that the faults aim at; repeatable (default: each in turn)");
  arguments.flag("prove", "after a failure, find by experiment which faults it needs");
  arguments.option("jobs", "N",
                   "make N runs at once (default: one for each CPU, or 1 if a scenario asks for the real "
                   "clock); those that --clock auto lets wait side by side do not count");
  add_running_options(arguments);
  Names options = words;
  const Names command = take_command(options);
  if (!arguments.parse(options)) return 0;
  const auto file = arguments.text("app");
  if (command.empty() && !file)
    throw Error("name the program after --, as in `poolchaos exec SCENARIO -- COMMAND`");
  Request request = request_from(arguments);
  if (file) request.app = load_app(*file, !command.empty());
  request.dependencies = dependencies_from(arguments, request.app);
  const size_t scenarios = list_files(request.inputs).size();
  if (scenarios == 0 || (scenarios > 1 && request.app.is_null()))
    throw Error("name one scenario, or several with --app; see `poolchaos exec --help`");
  request.pools = {program_pool(command, request.app, file.value_or(""))};
  if (file) require_requests(request.app, *file);
  return run_and_report(arguments, request, {.start_limit = 5min, .passes_input = scenarios == 1},
                        jobs_from(arguments));
}

}  // namespace poolchaos
