#pragma once

#include "harness/project/compose/compose_file.hpp"

namespace poolchaos {

/// What a Dockerfile says of the image that it makes, as far as that bears on running the same program here.
struct BuiltImage {
  /// The outside image that it starts from.
  std::string base;
  Names entrypoint;
  Names command;
  Variables environment;
  Path working_dir = "/";
  std::vector<int> ports;
  std::string healthcheck;
  /// The project's files and folders, by the paths that they are copied to.
  std::map<std::string, Path> copies;
};

/// Of a service that is built. It is empty if there is no such Dockerfile.
BuiltImage read_dockerfile(const ComposeService& service);

}  // namespace poolchaos
