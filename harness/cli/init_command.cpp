#include <fcntl.h>

#include <iostream>

#include "harness/cli/arguments.hpp"
#include "harness/cli/commands.hpp"
#include "harness/os/own_files.hpp"
#include "harness/project/compose/draft_service.hpp"

namespace poolchaos {
namespace {

/// The one that --openapi names, or else one under a usual name in the project's folder.
Path openapi_for(const Arguments& arguments, const Path& project) {
  if (arguments.has("openapi") || arguments.has("har")) return arguments.text("openapi").value_or("");
  for (const char* name : {"openapi.yaml", "openapi.yml", "openapi.json"}) {
    if (is_regular_file(project / name)) return project / name;
  }
  return {};
}

/// A command stays on one line.
std::string for_editing(const Json& value, const std::string& indent) {
  if (!value.is_structured() || value.empty()) return to_text(value);
  const bool is_flat = value.is_array() && value.front().is_primitive();
  Names parts;
  for (const auto& [key, part] : value.items())
    parts.push_back((value.is_object() ? to_text(key) + ": " : "") + for_editing(part, indent + "  "));
  if (is_flat) return "[" + join(parts) + "]";
  return fmt::format("{1}\n{0}  {2}\n{0}{3}", indent, value.is_object() ? '{' : '[',
                     join(parts, ",\n  " + indent), value.is_object() ? '}' : ']');
}

std::string summary_of_draft(const Json& file) {
  Names dependencies;
  for (const auto& [name, each] : file.at("dependencies").items())
    dependencies.push_back(fmt::format("{} ({})", name, each.value("engine", "")));
  std::string summary = dependencies.empty() ? "" : "  dependencies: " + join(dependencies) + "\n";
  if (!file.at("requests").empty()) summary += "  requests: " + join(keys_of(file.at("requests"))) + "\n";
  return summary;
}

}  // namespace

int init_command(const Names& words) {
  Arguments arguments(
      "Usage: poolchaos init [DIR] [OPTIONS]\n\n"
      "Writes a service file from the project's compose file, or else a short starter, and says what is left "
      "to fill in.\n"
      "It runs nothing of the project's, overwrites nothing, and copies no secret from .env.",
      "Example:\n"
      "  poolchaos init . --openapi openapi.yaml\n"
      "  poolchaos audit .");
  arguments.option("out", "FILE", "where to write (default: DIR/poolchaos.json)");
  arguments.repeatable("file", "FILE",
                       "a compose file, in place of those that Compose would read; repeatable");
  arguments.option("service", "NAME",
                   "the compose service to test (default: the one most like a server with a database)");
  arguments.option("openapi", "FILE",
                   "take requests from this OpenAPI description (default: DIR/openapi.yaml, .yml or .json)");
  arguments.option("har", "FILE", "take the login and requests from this browser capture");
  if (!arguments.parse(words)) return 0;
  if (arguments.operands().size() > 1) throw Error("name one folder; see `poolchaos init --help`");

  const Path project = arguments.operands().empty() ? "." : arguments.operands().front();
  const Names files = arguments.list("file");
  const DraftRequest request{
      .project = project,
      .compose_files = {files.begin(), files.end()},
      .service = arguments.text("service").value_or(""),
      .openapi = openapi_for(arguments, project),
      .har = arguments.text("har").value_or(""),
      .out = arguments.text("out").value_or((project / "poolchaos.json").lexically_normal())};
  if (is_taken(request.out))
    throw Error("{} is there already, and init overwrites nothing; name another file with --out",
                request.out.string());
  std::string source;
  const Draft draft = draft_service(request, source);
  make_directories(absolute(request.out).parent_path());
  write_all(open_file(request.out, O_WRONLY | O_CREAT | O_EXCL).get(), for_editing(draft.file, "") + "\n",
            request.out);

  std::string told =
      fmt::format("Wrote {}, {}.\n{}", request.out.string(), source, summary_of_draft(draft.file));
  if (!draft.left.empty()) told += "\nLeft for you:\n  - " + join(draft.left, "\n  - ") + "\n";
  std::cout << printable(fmt::format("{}\nThen run: poolchaos {} {}\n", told,
                                     request.out.extension() == ".json" ? "audit" : "exec gate --app",
                                     shell_word(request.out)));
  return 0;
}

}  // namespace poolchaos
