#include "harness/lab/servers/container.hpp"

#include <fcntl.h>
#include <sys/mount.h>

#include "harness/lab/network/mounts.hpp"

namespace poolchaos {
namespace {

/// From outside the image, one of its links could lead to any of the user's files.
Path without_link(const Path& path) {
  if (is_symlink(path)) std::filesystem::remove(path);
  return path;
}

}  // namespace

Container::Container(InstalledImage image, const std::string& name) : image_(std::move(image)) {
  const Path folder = kScratch / ("image-" + name);
  root_ = folder / "root";
  for (const char* part : {"root", "changes", "work"}) make_directories(folder / part);
  // By its descriptor, since a comma or a colon in the cache's path would end the option.
  const Fd files = open_file(image_.root, O_RDONLY | O_DIRECTORY);
  const std::string options =
      fmt::format("lowerdir=/proc/self/fd/{0},upperdir={1}/changes,workdir={1}/work,userxattr", files.get(),
                  folder.string());
  checked(::mount("overlay", root_.c_str(), "overlay", 0, options.c_str()),
          "mount the image, which takes Linux 5.11 or the warp clock");
  // Or each container's /dev/shm would hold all the earlier ones.
  checked(::mount(nullptr, root_.c_str(), nullptr, MS_UNBINDABLE, nullptr), "mount the image");
  for (const std::string shared : {"proc", "sys", "dev"}) {
    make_directories(without_link(root_ / shared));
    checked(::mount(("/" + shared).c_str(), (root_ / shared).c_str(), nullptr, MS_BIND | MS_REC, nullptr),
            "give the image /" + shared);
  }
  make_directories(without_link(root_ / "etc"));
  for (const char* file : {"resolv.conf", "hosts"}) {
    if (exists(kScratch / file)) write_file(without_link(root_ / "etc" / file), read_file(kScratch / file));
  }
  if (!exists(symlink_status(root_ / "tmp"))) make_directories(root_ / "tmp");
}

std::string Container::find_in_image(const std::string& program, const std::string& path) const {
  if (program.find('/') != std::string::npos) return program;
  for (const std::string& folder : split(path, ':')) {
    const Path file = Path(folder) / program;
    if (exists(symlink_status(root_ / (image_.folder / file).relative_path()))) return file;
  }
  throw Error("the image has no program \"{}\" on its PATH, which is {}", program, path);
}

Command Container::command(const Launch& launch) const {
  Command command{.arguments = launch.entrypoint.value_or(image_.entrypoint),
                  .environment = launch.environment,
                  .folder = image_.folder,
                  .root = root_,
                  .new_namespaces = CLONE_NEWUSER,
                  .user = image_.user != 0 ? image_.user : kNobody};
  const Names& rest = launch.command.empty() && !launch.entrypoint ? image_.command : launch.command;
  command.arguments.insert(command.arguments.end(), rest.begin(), rest.end());
  if (command.arguments.empty())
    throw Error(R"(the image {} says nothing to run; give it a "command")", launch.image);
  command.environment.insert(image_.environment.begin(), image_.environment.end());
  const std::string& path =
      command.environment.try_emplace("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
          .first->second;
  command.arguments.front() = find_in_image(command.arguments.front(), path);
  return command;
}

}  // namespace poolchaos
