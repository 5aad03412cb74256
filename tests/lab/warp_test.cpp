#include <csignal>
#include <list>

#include "harness/host/machines/warp/architecture.hpp"
#include "harness/host/machines/warp/kernel.hpp"
#include "harness/host/machines/warp/qemu.hpp"
#include "harness/os/cache.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

const std::string kWarpRead = R"("clock": "warp", "workload": [{"name": "w", "steps": ["read"]}])";
const std::string kLongWarp =
    R"("clock": "warp", "duration": "9d", "workload": [{"name": "w", "steps": [{"wait": "8d"}]}],
                                 "faults": [{"kind": "drop", "at": "1s"}])";

class Warp : public Workspace {
 protected:
  /// A driver in the temporary folder that runs these shell commands for each query.
  std::string driver_that(const std::string& on_query) {
    write("driver.sh",
          R"(#!/bin/sh
echo '{"event":"hello","protocol":1,"name":"toy","engines":["mariadb"]}' >&4
id=0
while read -r line <&3; do
  case $line in *'"query"'*) )" +
              on_query + R"(;; esac
  id=$((id + 1)); echo "{\"id\":$id,\"ok\":true}" >&4
done)",
          true);
    return R"("driver": "command", "command": ["./driver.sh"])";
  }

  std::string signal_a_guest(int signal) {
    write_scenario(kLongWarp);
    Running running(command({"run", "s.json"}));
    EXPECT_TRUE(running.wait_for("fault drop begins"));
    const std::vector<pid_t> tree = process_tree(running.process->id());
    EXPECT_THAT(tree, SizeIs(2)) << "poolchaos and QEMU";
    running.process->signal(signal);
    std::string ending = running.wait();
    EXPECT_TRUE(all_end(tree));
    EXPECT_THAT(events("fault_installed"), SizeIs(1));
    return ending;
  }
};

TEST_F(Warp, NeedsNoUserNamespaces) {
  write_scenario(kWarpRead);
  Command restricted = command({"run", "s.json"});
  restricted.arguments.insert(
      restricted.arguments.begin(),
      {"/bin/sh", "-c", R"(echo 0 > /proc/sys/user/max_user_namespaces && exec "$@")", "sh"});
  restricted.new_namespaces = CLONE_NEWUSER;
  Running warp(restricted);
  EXPECT_EQ(warp.wait(), "exited with status 0") << warp.output;
  restricted.arguments.insert(restricted.arguments.end(), {"--clock", "real"});
  EXPECT_EQ(Running(restricted).wait(), "exited with status 2");
}

TEST_F(Warp, TheGuestHasNoNetworkDeviceAndHandsOverWhatADriverWrote) {
  write("precious", "kept\n");
  variables["GREETING"] = "hello";
  ASSERT_EQ(run(kWarpRead, driver_that("cat precious; echo $GREETING > precious; cat precious; echo x > new; "
                                       "cat /sys/bus/pci/devices/*/class | grep -c ^0x02")),
            0);
  EXPECT_EQ(read_file(run_folder() / "driver.log"), "kept\nhello\n0\n");
  EXPECT_EQ(read_file(folder / "precious"), "hello\n");
  EXPECT_EQ(read_file(folder / "new"), "x\n");
}

TEST_F(Warp, ColdFilesAndALoadedHostDoNotStretchACall) {
  for (int i = 0; i < 100; ++i) write(fmt::format("cold/{}", i), std::string(20'000, 'x'));
  write_scenario(R"("clock": "warp", "workload": [{"name": "w", "at": "1s", "steps": ["read"]}])",
                 driver_that("cat cold/* | wc -c; sleep 1"));
  EventLoop loop;
  std::list<Process> load;
  for (int i = 0; i < 2; ++i) load.emplace_back(loop, Command{{"/bin/sh", "-c", "while :; do :; done"}});
  ASSERT_EQ(poolchaos({"run", "s.json"}), 0);
  EXPECT_EQ(read_file(run_folder() / "driver.log"), "2000000\n");
  // This is guest time, which the host's load must not change. With no brake, each file costs up to seconds.
  EXPECT_NEAR(slowest("w").at("duration_s"), 1.05, 0.05);
}

TEST_F(Warp, AReaderKilledWhileItWaitsForTheHostDoesNotHoldTheClockBack) {
  for (int i = 0; i < 20; ++i) write(fmt::format("cold/{}", i), std::string(4'000'000, 'x'));
  const std::string pool =
      driver_that("for f in cold/*; do cat $f > /dev/null & sleep 0.002; kill -9 $!; done; sleep 600");
  EXPECT_EQ(run(R"("clock": "warp", "duration": "1h", "workload": [{"name": "w", "steps": ["read"]}],
                   "checks": [{"kind": "bounded", "within": "11m"}])",
                pool, {"--wall-limit", "2m"}),
            0);
}

TEST_F(Warp, AStuckGuestEndsAtTheWallTimeLimit) {
  ASSERT_EQ(run(kWarpRead), 0) << "so that there is a snapshot";
  EXPECT_EQ(run(kLongWarp, "", {"--wall-limit", "2s"}), 2);
  EXPECT_THAT(output,
              AllOf(HasSubstr("the guest reached the wall-time limit of 2 s"), HasSubstr("console.log")));
  EXPECT_FALSE(exists(run_folder() / "result.json"));
}

TEST_F(Warp, ACrashedGuestGivesAnErrorWithItsConsole) {
  // The lab is the driver's parent. With no processor time allowed, the guest's kernel kills it.
  const std::string pool = driver_that("prlimit --pid 1 --cpu=1:1; exec yes '{\"event\":\"none\"}' >&4");
  EXPECT_EQ(run(kWarpRead, pool), 2);
  EXPECT_THAT(output, AllOf(HasSubstr("the guest crashed"), HasSubstr("the lab was killed by signal 9")));
}

TEST_F(Warp, CtrlCKeepsTheHistoryAndLeavesNoQemu) {
  EXPECT_EQ(signal_a_guest(SIGINT), "exited with status 130");
  EXPECT_EQ(result().at("verdict"), "unknown");
}

TEST_F(Warp, SigkillLeavesNoQemu) {
  EXPECT_EQ(signal_a_guest(SIGKILL), "was killed by SIGKILL");
}

TEST_F(Warp, FirstRunsAtOnceShareOneBootOfTheUsersOwnKernel) {
  const Kernel stock = stock_kernel(cache_folder().value());
  make_directories(folder / "lib/modules");
  copy(stock.modules, folder / "lib/modules/own");
  copy_file(stock.image, write("boot/vmlinuz-own", ""), std::filesystem::copy_options::overwrite_existing);
  // Debian compresses its modules from 13 on.
  if (const auto plain = folder / "lib/modules/own/veth.ko"; exists(plain))
    run_to_end({.arguments = {find_program("xz").value(), "-1", plain}}, 1min);
  variables["POOLCHAOS_CACHE"] = folder / "cache";
  write_scenario(kWarpRead);
  Running first(command({"run", "s.json", "--kernel", "boot/vmlinuz-own", "--out", "first"}));
  Running second(command({"run", "s.json", "--kernel", "boot/vmlinuz-own", "--out", "second"}));
  EXPECT_EQ(first.wait(), "exited with status 0") << first.output;
  EXPECT_EQ(second.wait(), "exited with status 0") << second.output;
  EXPECT_NE(first.output.find("booting") == std::string::npos,
            second.output.find("booting") == std::string::npos);
  EXPECT_FALSE(exists(folder / "cache/kernel"));

  write("boot/vmlinuz-own", "no kernel");
  EXPECT_EQ(poolchaos({"run", "s.json", "--kernel", "boot/vmlinuz-own"}), 2)
      << "a changed kernel is booted afresh";
  EXPECT_THAT(output, HasSubstr("the guest did not boot"));
  EXPECT_EQ(poolchaos({"run", "s.json", "--kernel", "boot/vmlinuz-own", "--clock", "real"}), 2);
  EXPECT_THAT(output, HasSubstr("--kernel needs the warp clock"));
  for (Names words : {Names{"doctor"}, {"audit", "reference"}}) {
    words.insert(words.end(), {"--kernel", "boot/vmlinuz-own"});
    EXPECT_EQ(poolchaos(words), 2);
    EXPECT_THAT(output, HasSubstr("the guest did not boot"));
  }
}

TEST_F(Warp, WithoutAptTheKernelComesFromDebiansArchiveAndIsChecked) {
  const Kernel stock = stock_kernel(cache_folder().value());
  run_to_end(
      {.arguments =
           {"/bin/bash", "-ec",
            R"sh(mkdir -p package/{DEBIAN,boot,lib} bin; ln -s "$(command -v curl)" "$(command -v gpgv)" bin
cp "$0" package/boot/vmlinuz-1; cp -r "$1" package/lib; chmod -R g-s,go+rX package
printf '%s\n' 'Package: linux-image-1' 'Version: 1' 'Architecture: all' >package/DEBIAN/control
index=mirror/dists/trixie/main/binary-$2; mkdir -p "$index"; dpkg-deb -z0 --build package mirror/1.deb
printf '%s\n' "Package: linux-image-$2" 'Depends: kmod, linux-image-1 (= 1)' '' 'Package: linux-image-1' \
  'Filename: 1.deb' "SHA256: $(sha256sum <mirror/1.deb | cut -c -64)" | xz >"$index/Packages.xz"
export GNUPGHOME=$(mktemp -d /tmp/gnupg.XXXXXX); trap 'gpgconf --kill gpg-agent; rm -rf "$GNUPGHOME"' EXIT
gpg -q --batch --passphrase '' --quick-generate-key 'A test archive' ed25519; gpg --export >keyring.gpg
printf 'Codename: trixie\nSHA256:\n %s 1 %s\n' "$(sha256sum <"$index/Packages.xz" | cut -c -64)" "main/binary-$2/Packages.xz" >release
gpg --clearsign <release >mirror/dists/trixie/InRelease
for kind in damaged reindexed forged unsigned; do cp -r mirror $kind; done
echo >>damaged/1.deb; xz </dev/null >>"reindexed/${index#mirror/}/Packages.xz"
sed -i 's/^SHA256:/Label: x\n&/' forged/dists/trixie/InRelease; cp release unsigned/dists/trixie/InRelease)sh",
            stock.image, stock.modules, guest_architecture().debian_name},
       .folder = folder},
      1min);
  variables = {{"PATH", folder / "bin"},
               {"POOLCHAOS_CACHE", folder / "cache"},
               {"POOLCHAOS_QEMU", find_qemu()},
               {"POOLCHAOS_MARIADBD", find_program("mariadbd", {"/usr/sbin"}).value()}};
  const std::string mirrors = "file://" + replaced(folder.string(), " ", "%20");
  const auto refusal_of = [&](const std::string& mirror) {
    variables["POOLCHAOS_DEBIAN_MIRROR"] = mirrors + "/" + mirror;
    EXPECT_EQ(run(kWarpRead), 2);
    return output;
  };
  EXPECT_THAT(refusal_of("mirror"), HasSubstr("no good signature by a key in")) << "that key is not Debian's";
  variables["POOLCHAOS_DEBIAN_KEYRING"] = folder / "keyring.gpg";
  for (const char* mirror : {"forged", "unsigned"})
    EXPECT_THAT(refusal_of(mirror), HasSubstr("no good signature"));
  EXPECT_THAT(refusal_of("reindexed"), HasSubstr("the checksum that the signed release file gives"));
  EXPECT_THAT(refusal_of("damaged"), AllOf(HasSubstr("no apt"), HasSubstr("1.deb does not have the checksum"),
                                           HasSubstr("--kernel")));
  variables["POOLCHAOS_DEBIAN_MIRROR"] = mirrors + "/mirror";
  EXPECT_EQ(run(kWarpRead), 0);
}

}  // namespace
}  // namespace poolchaos
