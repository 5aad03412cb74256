#pragma once

#include "harness/project/audited_file.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {

/// A test of what `audit` reads.
class DryAudit : public Workspace {
 protected:
  /// The data source of that name, as a dry run writes it. A failure is one of the test's.
  Json pool_of(Names arguments, const std::string& name = "default") {
    remove_all(folder / "poolchaos-out");
    arguments.insert(arguments.begin(), {"audit", "--dry-run"});
    EXPECT_EQ(poolchaos(arguments), 0);
    return written(name);
  }

  Json written(const std::string& name) const {
    return Json::parse(read_file(folder / "poolchaos-out/pools" / (name + ".json")));
  }

  std::string refusal_of(Names arguments) {
    arguments.insert(arguments.begin(), {"audit", "--dry-run"});
    EXPECT_EQ(poolchaos(arguments), 2);
    return output;
  }

  /// Proposes the same timeouts for every data source, and applies the patch.
  Changes patch(const std::string& named,
                const Json& timeouts = {
                    {"acquire", "10s"}, {"connect", "5s"}, {"statement", "20s"}, {"socket", "30s"}}) {
    const auto application = open_java_application(folder / named, {});
    std::map<std::string, Json> patches;
    for (const AuditedPool& pool : application->pools) patches[pool.name]["timeouts"] = timeouts;
    application->try_out(patches);
    const Changes changes = application->changes();
    EXPECT_THAT(changes.patch, testing::HasSubstr("@@")) << join(changes.notes);
    EXPECT_THAT(changes.patch + changes.text, testing::Not(testing::HasSubstr("hunter2")));
    EXPECT_NO_THROW(run_to_end({.arguments = {*find_program("git"), "apply", write("p.patch", changes.patch)},
                                .folder = changes.patch_folder},
                               1min))
        << changes.patch;
    return changes;
  }

  /// Each dependency is "group:artifact", or that and ":version". Without a version of Spring Boot, the
  /// parent is in the folder above.
  static std::string pom(const std::string& name, const std::string& boot, const Names& dependencies,
                         const std::string& more = "") {
    std::string list;
    for (const std::string& each : dependencies) {
      const Names parts = split(each, ':');
      list += fmt::format("<dependency><groupId>{}</groupId><artifactId>{}</artifactId>{}</dependency>",
                          parts[0], parts[1], parts.size() > 2 ? "<version>" + parts[2] + "</version>" : "");
    }
    const std::string parent =
        boot.empty() ? "<groupId>example</groupId><artifactId>all</artifactId><version>1</version>"
                     : "<groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-parent</"
                       "artifactId><version>" +
                           boot + "</version>";
    return fmt::format(
        "<project><modelVersion>4.0.0</modelVersion><parent>{}</parent><groupId>example</groupId>"
        "<artifactId>{}</artifactId><version>1</version><dependencies>{}</dependencies>{}</project>",
        parent, name, list, more);
  }
};

inline const std::string kJdbcStarter = "org.springframework.boot:spring-boot-starter-jdbc";

}  // namespace poolchaos
