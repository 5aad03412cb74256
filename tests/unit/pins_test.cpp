#include "harness/host/toolchains/pins.hpp"

#include "harness/scenario/pool.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Pins : public Workspace {
 protected:
  /// Each default's "name==version".
  static Names python_defaults() {
    Names lines = split(read_file(kSource / "drivers/python/requirements.txt"), '\n');
    std::erase_if(lines, [](const std::string& line) { return line.find("==") == std::string::npos; });
    return lines;
  }

  static std::string python_default(const std::string& name) {
    for (const std::string& each : python_defaults()) {
      if (each.starts_with(name + "==")) return each;
    }
    return {};
  }
};

TEST_F(Pins, CoverEachDefaultOfPython) {
  for (const std::string& requirement : python_defaults())
    EXPECT_THAT(pinned_requirements({requirement}), HasSubstr(requirement + "     --hash=sha256:"));
}

TEST_F(Pins, BringWhatAPackageNeedsAndNoMore) {
  EXPECT_THAT(pinned_requirements({python_default("cryptography")}),
              AllOf(HasSubstr("cffi=="), HasSubstr("pycparser=="), Not(HasSubstr("django"))));
  EXPECT_THAT(pinned_requirements({replaced(python_default("psycopg"), "==", "[binary]==")}),
              HasSubstr("psycopg-binary=="));
  EXPECT_EQ(pinned_requirements({python_default("pymysql"), "sqlalchemy==1.4.54"}), "");
}

TEST_F(Pins, CoverEachDefaultOfJava) {
  const std::string pins = read_file(kSource / "pins/maven.sha256");
  const auto expect_pinned = [&](const Json& part) {
    if (!part.contains("version")) return;
    const std::string name = part.at("libraries").at(0);
    const size_t colon = name.find(':');
    if (colon == std::string::npos) return;
    EXPECT_THAT(pins, HasSubstr(fmt::format("  {}/{}/{}/", replaced(name.substr(0, colon), ".", "/"),
                                            name.substr(colon + 1), part.at("version").get<std::string>())));
  };
  for (const Json& descriptor : descriptors()) {
    expect_pinned(descriptor);
    for (const Json& connector : descriptor.at("connectors")) expect_pinned(connector);
  }
}

TEST_F(Pins, RefuseAndRemoveAJarThatDiffers) {
  const std::string line = split(read_file(kSource / "pins/maven.sha256"), '\n').at(0);
  const std::string name = line.substr(line.rfind(' ') + 1);
  const Path own = write("org/example/own/1/own-1.jar", "a version of the user's choice");
  const Path forged = write(name, "forged");
  EXPECT_THAT([&] { check_pinned_jars(folder); },
              testing::ThrowsMessage<Error>(HasSubstr(name + " that is not the published one")));
  EXPECT_FALSE(exists(forged));
  check_pinned_jars(folder);
  EXPECT_TRUE(exists(own));
}

}  // namespace
}  // namespace poolchaos
