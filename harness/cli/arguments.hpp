#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>
#include <optional>

#include "harness/base/text.hpp"
#include "harness/base/time.hpp"
#include "harness/scenario/params.hpp"

namespace poolchaos {

/// One subcommand's options and operands.
class Arguments {
 public:
  /// `usage` and `epilogue` frame the options in --help.
  Arguments(std::string usage, std::string epilogue);

  void flag(const char* name, const char* help);
  void option(const char* name, const char* value_name, const char* help);
  /// The help lists the choices, which is also where completion finds them.
  void one_of(const char* name, const Names& choices, const char* help);
  void repeatable(const char* name, const char* value_name, const char* help);

  /// False if it printed the help instead. Throws on an unknown option, suggesting the right one.
  bool parse(const Names& words);

  const Names& operands() const { return operands_; }
  bool has(const char* name) const { return values_.contains(name); }
  std::optional<std::string> text(const char* name) const;
  Names list(const char* name) const;
  std::optional<long long> integer(const char* name, long long least, long long most) const;
  std::optional<Duration> duration(const char* name) const;
  /// A repeatable option whose values are NAME=VALUE.
  Overrides assignments(const char* name) const;

 private:
  std::string usage_;
  std::string epilogue_;
  boost::program_options::options_description options_;
  boost::program_options::variables_map values_;
  Names operands_;
  std::map<std::string, Names> choices_;
};

}  // namespace poolchaos
