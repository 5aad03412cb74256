// The format of java.util.Properties, with Spring Boot's "#---" between documents.

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/json.hpp"
#include "harness/base/text.hpp"
#include "harness/experiments/spring/property_files.hpp"

namespace poolchaos {
namespace {

constexpr std::string_view kBlanks = " \t\f";

std::string_view without_leading_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
}

std::string unescaped(std::string_view text, const std::string& where) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      plain += text[i];
    } else if (text[i + 1] != 'u') {
      const size_t control = std::string_view("tnrf").find(text[++i]);
      plain += control == std::string_view::npos ? text[i] : "\t\n\r\f"[control];
    } else {
      // JSON has the same escape, and pairs surrogates alike.
      size_t length = 6;
      while (i + length < text.size() && text.substr(i + length).starts_with("\\u")) length += 6;
      const Json decoded = Json::parse(fmt::format("\"{}\"", text.substr(i, length)), nullptr, false);
      if (!decoded.is_string())
        throw Error("{}: \\u needs the four hexadecimal digits of a character", where);
      plain += decoded.get<std::string>();
      i += length - 1;
    }
  }
  return plain;
}

Property read_assignment(std::string_view line, const std::string& where) {
  size_t end = 0;
  while (end < line.size() && std::string_view("=: \t\f").find(line[end]) == std::string_view::npos)
    end += line[end] == '\\' ? 2 : 1;
  end = std::min(end, line.size());
  std::string_view value = without_leading_blanks(line.substr(end));
  if (value.starts_with('=') || value.starts_with(':')) value = without_leading_blanks(value.substr(1));
  return {unescaped(line.substr(0, end), where), unescaped(value, where), where};
}

bool goes_on(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

}  // namespace

std::vector<PropertyDocument> parse_properties(const std::string& text, const Path& file) {
  if (text.find('\0') != std::string::npos)
    throw Error("{}: this is not UTF-8 text, and Spring would not read it either; save it as UTF-8",
                file.string());
  const Names lines =
      split(replaced(replaced(replaced(text, "\xEF\xBB\xBF", ""), "\r\n", "\n"), "\r", "\n"), '\n');
  std::vector<PropertyDocument> documents(1);
  for (size_t number = 0; number < lines.size(); ++number) {
    const std::string where = fmt::format("{}:{}", file.string(), number + 1);
    std::string line(without_leading_blanks(lines[number]));
    if (contains({"#---", "!---"}, lines[number].substr(0, lines[number].find_last_not_of(kBlanks) + 1)))
      documents.emplace_back();
    if (line.empty() || line.front() == '#' || line.front() == '!') continue;
    for (std::string_view last = line; goes_on(last);) {
      line.pop_back();
      if (++number == lines.size()) break;
      line += last = without_leading_blanks(lines[number]);
    }
    documents.back().push_back(read_assignment(line, where));
  }
  return documents;
}

bool is_spring_file(const Path& file) {
  return is_yaml_file(file) || ::strcasecmp(file.extension().c_str(), ".properties") == 0;
}

std::string write_properties(const PropertyDocument& properties) {
  std::string text;
  for (const Property& property : properties) {
    const std::string value =
        replaced(replaced(replaced(property.value, "\\", "\\\\"), "\n", "\\n"), "\r", "\\r");
    text += fmt::format("{}={}{}\n", property.key, value.find_first_of(kBlanks) == 0 ? "\\" : "", value);
  }
  return text;
}

}  // namespace poolchaos
