#include "harness/host/machines/warp/architecture.hpp"

#include "harness/base/error.hpp"

namespace poolchaos {

const Architecture& guest_architecture() {
#ifdef __x86_64__
  // The oldest CPU that today's distributions run on, and a source of randomness so that nothing waits for
  // one.
  static const Architecture architecture{
      "amd64", "qemu-system-x86_64", {"-cpu", "Nehalem,+rdrand"}, "console=ttyS0 tsc=reliable"};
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
