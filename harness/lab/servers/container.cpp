#include "harness/lab/servers/container.hpp"

#include <fcntl.h>
#include <sys/mount.h>

#include <deque>

#include "harness/lab/network/mounts.hpp"

namespace poolchaos {

Container::Container(InstalledImage image, const Launch& launch, const std::string& name)
    : image_(std::move(image)) {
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
    make_directories(place_for(shared));
    checked(::mount(("/" + shared).c_str(), (root_ / shared).c_str(), nullptr, MS_BIND | MS_REC, nullptr),
            "give the image /" + shared);
  }

  for (const char* file : {"resolv.conf", "hosts"}) {
    if (exists(kScratch / file)) write_file(place_for(Path("etc") / file), read_file(kScratch / file));
  }
  if (!exists(symlink_status(root_ / "tmp"))) make_directories(root_ / "tmp");
  for (const auto& [target, source] : launch.mounts) copy_in(source, target);
}

// From outside the image, one of its links could lead to any of the user's files, so they are followed by
// hand.
Path Container::place_for(const Path& path) const {
  constexpr int kMostLinks = 40;
  const Path whole = ("/" / path).lexically_normal();
  const Path file = whole.has_filename() ? whole : whole.parent_path();
  Path folder = "/";
  std::deque<Path> rest;
  std::ranges::copy(file.parent_path().relative_path(), std::back_inserter(rest));
  for (int links = 0; !rest.empty();) {
    const Path next = (folder / rest.front()).lexically_normal();
    rest.pop_front();
    const Path outside = root_ / (next.has_filename() ? next : next.parent_path()).relative_path();
    if (!is_symlink(outside)) {
      make_directories(outside);
      folder = next;
      continue;
    }
    if (++links > kMostLinks) throw Error("the image's links go round in a circle at {}", next.string());
    const Path target = read_symlink(outside);
    rest.insert(rest.begin(), target.begin(), target.end());
  }
  Path place = root_ / folder.relative_path() / file.filename();
  if (is_symlink(place)) std::filesystem::remove(place);
  return place;
}

void Container::copy_in(const Path& source, const Path& target) const {
  if (!exists(source))
    throw Error(R"("mounts": there is no {} to put at {})", source.string(), target.string());
  const Path place = place_for(target);
  if (is_regular_file(source)) copy_file(source, place, std::filesystem::copy_options::overwrite_existing);
  if (!is_directory(source)) return;
  make_directories(place);
  for (const auto& entry : std::filesystem::directory_iterator(source)) {
    if (!entry.is_symlink() || entry.is_regular_file()) copy_in(entry, target / entry.path().filename());
  }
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
