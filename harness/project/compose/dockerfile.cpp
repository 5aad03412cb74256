#include "harness/project/compose/dockerfile.hpp"

#include "harness/base/pattern.hpp"

namespace poolchaos {
namespace {

struct BuildStage {
  std::string name;
  BuiltImage image;
  Variables arguments;
};

Names exec_form(const std::string& text) {
  const Json list = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (list.is_array() && std::ranges::all_of(list, [](const Json& each) { return each.is_string(); }))
    return list;
  // Without anything for a shell to do, the program gets signals itself.
  return text.find_first_of("$&|;<>*?`(=~") == std::string::npos ? shell_words(text)
                                                                 : Names{"sh", "-c", text};
}

void note_copy(Names words, const Path& context, BuiltImage& image) {
  if (std::ranges::any_of(words, [](const std::string& each) { return each.starts_with("--from"); })) return;
  std::erase_if(words, [](const std::string& each) { return each.starts_with("--"); });
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const Path source = (context / Path(words[i]).relative_path()).lexically_normal();
    const bool is_into_folder =
        words.size() > 2 || words.back().ends_with('/') || words.back().ends_with('.');
    const Path target =
        image.working_dir / words.back() / (is_into_folder && !is_directory(source) ? source.filename() : "");
    image.copies[target.lexically_normal()] = source;
  }
}

void follow_instruction(const std::string& instruction, const std::string& text,
                        const ComposeService& service, BuildStage& stage) {
  BuiltImage& image = stage.image;
  const auto look_up = [&](const std::string& name) -> std::optional<std::string> {
    for (const Variables* some : {&image.environment, &stage.arguments}) {
      if (some->contains(name)) return some->at(name);
    }
    return std::nullopt;
  };
  if (instruction == "cmd") image.command = exec_form(text);
  if (instruction == "entrypoint") image.entrypoint = exec_form(text);
  if (instruction == "entrypoint" && !text.starts_with('[')) image.command.clear();
  if (instruction == "healthcheck") image.healthcheck = text;
  if (!contains({"env", "arg", "workdir", "expose", "copy", "add"}, instruction)) return;
  Names words;
  try {
    words = text.starts_with('[')
                ? exec_form(text)
                : shell_words(interpolate(
                      text, look_up, [](const std::string& /*name*/, bool /*is_required*/) { return ""; }));
  } catch (const Error&) {
    return;  // Docker has forms that Compose lacks, such as ${NAME%suffix}.
  }
  if (words.empty()) return;
  if (instruction == "workdir") image.working_dir = (image.working_dir / words[0]).lexically_normal();
  if (instruction == "copy" || instruction == "add") note_copy(words, service.context, image);
  if (instruction == "env" && words[0].find('=') == std::string::npos)
    words = {words[0] + "=" + join({words.begin() + 1, words.end()}, " ")};
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    const std::string value = word.substr(std::min(name.size() + 1, word.size()));
    if (instruction == "expose" && std::strtol(word.c_str(), nullptr, 10) > 0)
      image.ports.push_back(static_cast<int>(std::strtol(word.c_str(), nullptr, 10)));
    if (instruction == "env") image.environment[name] = value;
    if (instruction == "arg")
      stage.arguments[name] =
          service.build_arguments.contains(name) ? service.build_arguments.at(name) : value;
  }
}

}  // namespace

BuiltImage read_dockerfile(const ComposeService& service) {
  static const Pattern kComment(R"((?m)^[ \t]*#.*\n?)");
  static const Pattern kContinuation(R"(\\[ \t]*\n\s*)");
  static const Pattern kInstruction(R"((?m)^[ \t]*([A-Za-z]+)[ \t]+(.*))");
  static const Pattern kFrom(R"((?i)^(?:--\S+\s+)*(\S+)(?:\s+as\s+(\S+))?)");
  if (!is_regular_file(service.dockerfile)) return {};
  const std::string whole =
      replaced(replaced(read_input(service.dockerfile), "\xEF\xBB\xBF", ""), "\r\n", "\n");
  std::vector<BuildStage> stages(1);
  for (const Match& line : kInstruction.find_all(kContinuation.replace(kComment.replace(whole, ""), " "))) {
    const Match from = lower_case(line[1]) == "from" ? kFrom.find(line[2]) : Match();
    if (!from) {
      follow_instruction(lower_case(line[1]), trimmed(line[2]), service, stages.back());
      continue;
    }
    if (!service.target.empty() && stages.back().name == service.target) break;
    const auto parent = std::ranges::find(stages, from[1], &BuildStage::name);
    stages.push_back({from[2], parent != stages.end() ? parent->image : BuiltImage{from[1]}});
  }
  return stages.back().image;
}

}  // namespace poolchaos
