#pragma once

#include <netlink/addr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <string_view>

#include "harness/base/owned.hpp"
#include "harness/lab/network/address.hpp"

namespace poolchaos {

/// A libnl socket in the calling thread's network namespace.
Owned<nl_sock> open_netlink(int protocol);

/// Throws "cannot ATTEMPT: reason" for a libnl error.
void netlink_checked(int result, std::string_view attempt);

Owned<nl_addr> netlink_address(Address address, int prefix_length = 32);

}  // namespace poolchaos
