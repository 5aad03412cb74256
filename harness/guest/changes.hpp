#pragma once

#include <string>

namespace poolchaos::guest {

/// Sends the host what an overlay's upper folder holds, as guest_contract.hpp has it, and ends the stream.
/// It takes root to see which folders have replaced the host's.
void send_changes(const std::string& upper, int port);

}  // namespace poolchaos::guest
