// No command replaces or deletes a file that poolchaos did not write.

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class UsersFiles : public Workspace {
 protected:
  UsersFiles() {
    write_scenario(R"("workload": [{"name": "w", "steps": ["read"]}])");
    write("my-pool.json", R"({"version": 1})");
  }

  void expect_kept(const std::string& name, const Names& arguments) {
    const Path mine = write(name, "mine");
    EXPECT_EQ(poolchaos(arguments), 2) << name;
    EXPECT_THAT(output, HasSubstr(name + " would be replaced"));
    EXPECT_EQ(read_file(mine), "mine");
    EXPECT_FALSE(exists(folder / "s/p/result.json")) << "the refusal comes before the run";
    remove(mine);
  }
};

TEST_F(UsersFiles, StopACommandBeforeItsRuns) {
  for (const char* name : {"report.html", "s/p/driver.log", "s/p/proof.runs/1/notes.txt"})
    expect_kept(name, {"run", "s.json", "--out", "."});
  expect_kept("pom.xml", {"run", "s.json", "--out", ".", "--junit", "pom.xml"});
  expect_kept("compare.md", {"run", "s.json", "--out", ".", "--repeat", "2"});
  expect_kept("report.html", {"test", "--out", ".", "--", "true"});
  expect_kept("report.html", {"shell", "--out", "."});
  for (const char* name :
       {"report.html", "search.json", "search.runs/notes.txt", "findings/bounded-socket.json"})
    expect_kept(name, {"search", "--pool", "my-pool.json", "--out", "."});

  ASSERT_EQ(poolchaos({"run", "s.json"}), 0);
  expect_kept("compare.html", {"compare", "poolchaos-out", "--out", "."});
  expect_kept("poolchaos-out/report.html", {"report", "poolchaos-out"});
  expect_kept("pom.xml", {"report", "poolchaos-out", "--junit", "pom.xml"});
}

TEST_F(UsersFiles, IncludeAnInputThatARunWouldRewrite) {
  const std::string mine = "{\"version\": 1} // mine";
  write("s/pool/pool.json", mine);
  EXPECT_EQ(poolchaos({"run", "s.json", "--pool", "s/pool/pool.json", "--out", "."}), 2);
  EXPECT_EQ(read_file(folder / "s/pool/pool.json"), mine);

  const Names again{"run", "s/p/scenario.json", "--out", ".", "--junit", "j.xml", "--repeat", "1"};
  ASSERT_EQ(poolchaos({"run", "s.json", "--out", ".", "--junit", "j.xml"}), 0);
  EXPECT_EQ(poolchaos(again), 0) << "its own files make way";
  const std::string edited = R"({"version": 1, "name": "p", "max_size": 2} // mine)";
  write("s/p/pool.json", edited);
  EXPECT_EQ(poolchaos({"run", "s.json", "--pool", "s/p/pool.json", "--out", "."}), 2);
  EXPECT_THAT(output, HasSubstr("s/p/pool.json is an input of this run"));
  EXPECT_EQ(read_file(folder / "s/p/pool.json"), edited);
}

}  // namespace
}  // namespace poolchaos
