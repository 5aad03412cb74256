#pragma once

#include "harness/os/files.hpp"

namespace poolchaos {

/// Writes a fresh key.pem, and a self-signed cert.pem for the database's name.
void write_certificate(const Path& folder);

}  // namespace poolchaos
