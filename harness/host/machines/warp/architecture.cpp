#include "harness/host/machines/warp/architecture.hpp"

#include "harness/base/error.hpp"

namespace poolchaos {

const Architecture& guest_architecture() {
#ifdef __x86_64__
  // With no idle state to choose, Linux may let its tick run once more after every wake-up, which doubles the
  // guest's interrupts. This gives it a plain halt. In ASL:
  //   Name (\_SB.CPUS.C000._CST,
  //         Package {1, Package {ResourceTemplate {Register (FFixedHW, 0, 0, 0)}, 1, 1, 0}})
  using namespace std::string_literals;
  static const std::string idle_state =
      "\x08\\/\x04_SB_CPUSC000_CST\x12\x1e\x02\x01\x12\x1a\x04\x11\x14\x0a\x11"
      "\x82\x0c\0\x7f\0\0\0\0\0\0\0\0\0\0\0\x79\0\x01\x01\0"s;
  // The oldest CPU that today's distributions run on, and a source of randomness so that nothing waits for
  // one. No HPET: the guest needs none, and on QEMU 10 it makes idle time many times slower.
  static const Architecture architecture{"amd64",
                                         "qemu-system-x86_64",
                                         {"-machine", "hpet=off", "-cpu", "Nehalem,+rdrand"},
                                         "console=ttyS0 tsc=reliable",
                                         idle_state};
  return architecture;
#elif defined(__aarch64__)
  // Every QEMU has this CPU. Newer ones sign their pointers, which is very slow to emulate.
  static const Architecture architecture{
      "arm64", "qemu-system-aarch64", {"-machine", "virt", "-cpu", "cortex-a72"}, "console=ttyAMA0"};
  return architecture;
#else
  throw Error("the warp clock needs an x86-64 or arm64 machine");
#endif
}

}  // namespace poolchaos
