#pragma once

#include "harness/lab/network/shaper.hpp"

// An HTB root, 1:, that limits nothing and only sorts: a packet whose priority names one of its classes goes
// through that class's netem, and any other goes straight out. Links go by their index.
namespace poolchaos {

inline constexpr uint32_t kSortingRoot = 1U << 16;

/// Each returns false if the kernel lacks that kind of queue.
bool add_sorting_root(nl_sock* socket, int link);
bool add_netem_class(nl_sock* socket, int link, uint32_t number, const LinkQuality& quality);

/// The link gets the kernel's default queue again.
void remove_sorting_root(nl_sock* socket, int link);

}  // namespace poolchaos
