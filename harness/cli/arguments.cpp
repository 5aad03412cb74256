#include "harness/cli/arguments.hpp"

#include <boost/program_options/parsers.hpp>
#include <charconv>
#include <iostream>

#include "harness/base/error.hpp"

namespace poolchaos {

namespace po = boost::program_options;

Arguments::Arguments(std::string usage, std::string epilogue)
    : usage_(std::move(usage)), epilogue_(std::move(epilogue)), options_("Options", 100) {
  flag("help,h", "show this help");
}

void Arguments::flag(const char* name, const char* help) {
  options_.add_options()(name, help);
}

void Arguments::option(const char* name, const char* value_name, const char* help) {
  options_.add_options()(name, po::value<std::string>()->value_name(value_name), help);
}

void Arguments::one_of(const char* name, const Names& choices, const char* help) {
  option(name, join(choices, "|").c_str(), help);
  choices_[name] = choices;
}

void Arguments::repeatable(const char* name, const char* value_name, const char* help) {
  options_.add_options()(name, po::value<Names>()->value_name(value_name), help);
}

bool Arguments::parse(const Names& words) {
  try {
    // An abbreviation that works today would break when an option is added.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    const auto parsed = po::command_line_parser(words).options(options_).style(style).run();
    po::store(parsed, values_);
    operands_ = po::collect_unrecognized(parsed.options, po::include_positional);
  } catch (const po::unknown_option& unknown) {
    Names known;
    for (const auto& each : options_.options()) known.push_back("--" + each->long_name());
    const std::string given = unknown.get_option_name();
    throw Error("unknown option {}; {}", given, suggest(given.substr(0, given.find('=')), known));
  }
  if (has("help")) std::cout << usage_ << "\n\n" << options_ << "\n" << epilogue_ << "\n";
  return !has("help");
}

std::optional<std::string> Arguments::text(const char* name) const {
  if (!has(name)) return std::nullopt;
  const auto& given = values_[name].as<std::string>();
  if (given.empty()) throw Error("--{} is empty", name);
  if (choices_.contains(name) && !contains(choices_.at(name), given))
    throw Error("--{0} {1}: no such {0}; {2}", name, given, suggest(given, choices_.at(name)));
  return given;
}

Names Arguments::list(const char* name) const {
  return has(name) ? values_[name].as<Names>() : Names();
}

std::optional<long long> Arguments::integer(const char* name, long long least, long long most) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  long long number = 0;
  const char* end = given->data() + given->size();
  const auto parsed = std::from_chars(given->data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < least || number > most) {
    throw Error("--{} {}: expected a whole number from {} to {}", name, *given, least, most);
  }
  return number;
}

std::optional<Duration> Arguments::duration(const char* name) const {
  const auto given = text(name);
  try {
    return given ? std::optional(parse_duration(*given)) : std::nullopt;
  } catch (const Error& problem) {
    throw Error("--{}: {}", name, problem.what());
  }
}

Overrides Arguments::assignments(const char* name) const {
  Overrides values;
  for (const std::string& each : list(name)) {
    const size_t equals = each.find('=');
    if (equals == std::string::npos) throw Error("--{} {}: expected NAME=VALUE", name, each);
    values[each.substr(0, equals)] = each.substr(equals + 1);
  }
  return values;
}

}  // namespace poolchaos
