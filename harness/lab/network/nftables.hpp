#pragma once

#include <string>

#include "harness/lab/network/netlink.hpp"

struct nft_ctx;

namespace poolchaos {

/// A connection to the netfilter of the calling thread's network namespace.
class Nftables {
 public:
  Nftables();

  /// Carries out all of the commands, or throws and does none. Returns what they print.
  std::string run(const std::string& commands);

 private:
  Owned<nft_ctx> context_;
};

}  // namespace poolchaos
