#include "harness/os/apparmor.hpp"

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

class AppArmor : public Workspace {
 protected:
  bool confines_mysqld() const { return !apparmor_profile_of("/usr/sbin/mysqld", folder).empty(); }
};

TEST_F(AppArmor, ConfinesOnlyWhatHasAProfileThatIsEnforced) {
  const std::string profile = "etc/apparmor.d/usr.sbin.mysqld";
  const std::string rules = "#include <tunables/global>\n/usr/sbin/mysqld {\n  /var/lib/mysql/** rwk,\n}\n";
  write(profile, rules);
  EXPECT_FALSE(confines_mysqld()) << "the kernel has no AppArmor";
  write("sys/module/apparmor/parameters/enabled", "Y\n");
  EXPECT_TRUE(confines_mysqld());
  write(profile, "# Empty on purpose, for /usr/sbin/mysqld {\n");
  EXPECT_FALSE(confines_mysqld());
  write(profile, replaced(rules, "mysqld {", "mysqld flags=(complain) {"));
  EXPECT_FALSE(confines_mysqld());
  write(profile, rules);
  write("etc/apparmor.d/disable/usr.sbin.mysqld", "");
  EXPECT_FALSE(confines_mysqld());
}

}  // namespace
}  // namespace poolchaos
