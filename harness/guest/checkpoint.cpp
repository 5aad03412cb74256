#include "harness/guest/checkpoint.hpp"

#include <fcntl.h>
#include <linux/random.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "harness/guest/file_proxy.hpp"

namespace poolchaos::guest {
namespace {

void set_priority(int policy, int priority) {
  const sched_param parameter{priority};
  must(::sched_setscheduler(0, policy, &parameter), "hold the machine still");
}

/// It never sleeps, since the clock would then race, and lets nothing else run. The lab has made the port
/// non-blocking.
std::string ask_host(int port, std::string_view question) {
  set_priority(SCHED_FIFO, 1);
  while (!question.empty()) {
    question.remove_prefix(std::max<ssize_t>(::write(port, question.data(), question.size()), 0));
    pause_cpu();
  }
  std::string line;
  for (char letter = 0; letter != '\n';) ::read(port, &letter, 1) == 1 ? line.push_back(letter) : pause_cpu();
  set_priority(SCHED_OTHER, 0);
  return line;
}

/// Or every run from one machine would draw the same numbers.
void reseed(const std::string& seed) {
  const int random = must(::open("/dev/urandom", O_WRONLY), "open /dev/urandom");
  must(::write(random, seed.data(), seed.size()), "seed the kernel");
  ::ioctl(random, RNDRESEEDCRNG);
  ::close(random);
}

void serve_until_asked(FileProxy& proxy, int device, int lab) {
  std::array waiting{pollfd{device, POLLIN, 0}, pollfd{lab, POLLIN, 0}};
  while (waiting[1].revents == 0) {
    ::poll(waiting.data(), waiting.size(), -1);
    if (waiting[0].revents != 0) proxy.serve();
  }
  char question = 0;
  must(::read(lab, &question, 1), "hear the lab");
}

[[noreturn]] void serve_files(FileProxy& proxy, int device, int lab, int port) {
  serve_until_asked(proxy, device, lab);
  proxy.let_go();
  const std::string& seen = proxy.files_seen();
  const std::string answer = ask_host(port, std::to_string(seen.size()) + " " + kSaveNow + "\n" + seen);
  proxy.take_up();
  reseed(answer.substr(1));
  must(::write(lab, answer.data(), 1), "let the lab go on");
  const size_t saved = seen.size();
  serve_until_asked(proxy, device, lab);
  must(::write(lab, seen.data() + saved, seen.size() - saved), "tell the lab of its files");
  ::close(lab);
  while (true) proxy.serve();
}

}  // namespace

int mount_savable_host_files(const std::string& where, int port) {
  const int device = ::open("/dev/fuse", O_RDWR | O_CLOEXEC);
  if (device < 0) return -1;
  const std::string options =
      "rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions,fd=" + std::to_string(device);
  mount_at(where, "fuse", "host", options.c_str());
  std::array<int, 2> ends{};
  must(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
  if (must(::fork(), "start serving the host's files") != 0) {
    ::close(ends[1]);
    return ends[0];
  }
  must(::unshare(CLONE_NEWNS), "keep the share out of the lab's mounts");
  FileProxy proxy(device, "/share");
  serve_files(proxy, device, ends[1], port);
}

}  // namespace poolchaos::guest
