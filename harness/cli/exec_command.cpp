#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/running.hpp"

namespace poolchaos {

int exec_command(const Names& words) {
  Arguments arguments(
      "Usage: poolchaos exec SCENARIO [OPTIONS] -- COMMAND...\n\n"
      "Runs any program, unmodified, in the client's place under the scenario's faults. It finds the "
      "database at\n"
      "db.test, and in DATABASE_URL and other variables. The scenario's http workloads drive it; without "
      "one, each\n"
      "wait for the database on the wire is judged as a call.",
      "The exit status is as for `poolchaos run`.\n\n"
      "Examples:\n"
      "  poolchaos exec programs/http-service -- java -jar orders.jar\n"
      "  poolchaos exec programs/client --engine postgresql -- psql -c 'SELECT pg_sleep(3)'");
  add_running_options(arguments);
  const auto dashes = std::ranges::find(words, "--");
  if (!arguments.parse({words.begin(), dashes})) return 0;
  if (dashes == words.end() || dashes + 1 == words.end())
    throw Error("name the program after --, as in `poolchaos exec SCENARIO -- COMMAND`");
  Request request = request_from(arguments);
  if (list_files(request.inputs).size() != 1) throw Error("name one scenario; see `poolchaos exec --help`");
  request.pools = {program_pool({dashes + 1, words.end()})};
  return run_and_report(arguments, request, {.start_limit = 5min, .passes_input = true}, 1);
}

}  // namespace poolchaos
