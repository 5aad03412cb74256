#pragma once

#include "harness/run/server_watch.hpp"
#include "harness/run/subject.hpp"

namespace poolchaos {

inline constexpr const char* kProgramLog = "program.log";

/// The job's program, unmodified. `http` workloads drive it; without one, the wire is the evidence.
std::unique_ptr<Subject> make_program_subject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline,
                                              ServerWatch& watch);

}  // namespace poolchaos
