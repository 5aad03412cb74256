#include "harness/base/error.hpp"
#include "harness/toolchains/toolchain.hpp"

namespace poolchaos {

Names jdbc_command(const Pool& pool, const std::string& /*engine*/, const Path& /*cache*/) {
  throw Error("this build has no {} driver", pool.driver);
}

}  // namespace poolchaos
