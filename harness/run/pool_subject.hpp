#pragma once

#include "harness/run/server_watch.hpp"
#include "harness/run/subject.hpp"

namespace poolchaos {

/// Starts the job's driver, which gets ready while the servers do.
std::unique_ptr<Subject> make_pool_subject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline,
                                           ServerWatch& watch);

}  // namespace poolchaos
