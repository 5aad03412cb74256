#include <iterator>
#include <sstream>

#include "harness/base/error.hpp"
#include "harness/host/machines/warp/architecture.hpp"
#include "harness/host/machines/warp/package_source.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {
namespace {

class PrivateApt : public PackageSource {
 public:
  explicit PrivateApt(Path folder) : folder_(std::move(folder)) {
    if (!find_program("apt-get")) throw Error("this machine has no apt");
    make_directories(folder_ / "lists/partial");
    try {
      run("apt-get", {"update"}, folder_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one broken source leaves the others' lists.
    }
  }

  Names dependency_words(const std::string& package) const override {
    // It fails unless it knows one of the names.
    std::istringstream words(run("apt-cache", {"depends", "--important", package, "apt"}, folder_));
    return {std::istream_iterator<std::string>(words), {}};
  }

  Path download(const std::string& package) const override {
    make_directories(folder_ / package);
    run("apt-get", {"download", package}, folder_ / package);
    for (const auto& file : std::filesystem::directory_iterator(folder_ / package)) return file;
    throw Error("apt did not download {}", package);
  }

 private:
  std::string run(const char* name, const Names& arguments, const Path& within) const {
    Command command{
        .arguments = {find_program(name).value(), "-q"}, .environment = {{"LC_ALL", "C"}}, .folder = within};
    for (const std::string& option :
         Names{"Dir::State::Lists=" + (folder_ / "lists").string(), "Dir::Cache=" + folder_.string(),
               "Acquire::Languages=none", "APT::Sandbox::User=root",
               "APT::Architecture=" + guest_architecture().debian_name})
      command.arguments.insert(command.arguments.end(), {"-o", option});
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    return run_to_end(command, 10min);
  }

  Path folder_;
};

}  // namespace

std::unique_ptr<PackageSource> open_private_apt(const Path& folder) {
  return std::make_unique<PrivateApt>(folder);
}

}  // namespace poolchaos
