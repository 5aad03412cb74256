#pragma once

#include <netlink/addr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <memory>
#include <string_view>

#include "harness/lab/address.hpp"

namespace poolchaos {

/// Owns an object of a C library, with the function that frees it.
template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

/// A libnl socket in the calling thread's network namespace.
Owned<nl_sock> open_netlink(int protocol);

/// Throws "cannot ATTEMPT: reason" for a libnl error.
void netlink_checked(int result, std::string_view attempt);

Owned<nl_addr> netlink_address(Address address, int prefix_length = 32);

}  // namespace poolchaos
