#pragma once

#include "harness/lab/shaper.hpp"

namespace poolchaos {

/// Does netem's work where the kernel has none: the firewall hands marked packets over and drops them, and
/// they are sent on when their time has come.
std::unique_ptr<ShapingBackend> make_delay_line(EventLoop& loop, Recorder& recorder, Firewall& firewall,
                                                long long seed);

}  // namespace poolchaos
