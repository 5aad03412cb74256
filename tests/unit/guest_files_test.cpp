#include "harness/host/machines/warp/guest_files.hpp"

#include "harness/job/guest_contract.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

class GuestChanges : public Workspace {
 protected:
  GuestChanges() {
    last_write_time(write("a.db", "rows"), std::filesystem::file_time_type::clock::now() - 1h);
  }

  std::string record(FileChange change, const std::string& name, const std::string& content = "") const {
    const std::string path = folder / name;
    return fmt::format("{} {} {} {}\n{}{}", static_cast<char>(change), 0644, path.size(), content.size(),
                       path, content);
  }

  std::string deliver(const std::string& stream) {
    return files.deliver(write(std::string("run/") + kChangesFile, stream).parent_path());
  }

  const std::string move = record(FileChange::removal, "a.db") + record(FileChange::file, "z.db", "rows");
  const std::string end = record(FileChange::end, "");
  GuestFiles files;
};

TEST_F(GuestChanges, ThatAreCutOffRemoveNothing) {
  EXPECT_THAT(deliver(move.substr(0, move.size() - 1)),
              testing::HasSubstr("before the guest had sent them all"));
  EXPECT_EQ(read_file(folder / "a.db"), "rows");
  EXPECT_FALSE(exists(folder / "z.db"));
  EXPECT_EQ(deliver(move + end), "");
  EXPECT_FALSE(exists(folder / "a.db"));
  EXPECT_EQ(read_file(folder / "z.db"), "rows");
}

TEST_F(GuestChanges, SpareWhatTheHostWroteMeanwhileButNotAnEarlierRunsFiles) {
  EXPECT_EQ(deliver(record(FileChange::file, "log", "first") + end), "");
  for (const char* name : {"a.db", "z.db"})
    last_write_time(write(name, "edited"), std::filesystem::file_time_type::clock::now());
  EXPECT_EQ(deliver(move + record(FileChange::file, "log", "second") + end), "");
  EXPECT_EQ(read_file(folder / "a.db") + read_file(folder / "z.db"), "editededited");
  EXPECT_EQ(read_file(folder / "run/undelivered" / folder.relative_path() / "z.db"), "rows");
  EXPECT_EQ(read_file(folder / "log"), "second");
}

}  // namespace
}  // namespace poolchaos
