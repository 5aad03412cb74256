#pragma once

#include "harness/diagnosis/inquiry.hpp"

namespace poolchaos {

/// Where a program's call waited, as far as the wire shows. It gives no advice, since the program's settings
/// are not known.
Facts tell_program_call(const Inquiry& inquiry, const Call& call);

}  // namespace poolchaos
