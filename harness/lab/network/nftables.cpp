#include "harness/lab/network/nftables.hpp"

#include <nftables/libnftables.h>

#include "harness/base/error.hpp"

namespace poolchaos {

Nftables::Nftables() : context_(nft_ctx_new(NFT_CTX_DEFAULT), nft_ctx_free) {
  nft_ctx_buffer_output(context_.get());
  nft_ctx_buffer_error(context_.get());
}

std::string Nftables::run(const std::string& commands) {
  if (nft_run_cmd_from_buffer(context_.get(), commands.c_str()) != 0)
    throw Error("cannot change the nftables rules: {}", nft_ctx_get_error_buffer(context_.get()));
  // The buffer keeps its old text until something new is printed.
  return commands.starts_with("list") ? nft_ctx_get_output_buffer(context_.get()) : "";
}

}  // namespace poolchaos
