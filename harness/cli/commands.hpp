#pragma once

#include "harness/base/text.hpp"

namespace poolchaos {

// Each takes the words after its name and returns the exit status. What it throws means status 2.
int init_command(const Names& words);
int run_command(const Names& words);
int search_command(const Names& words);
int audit_command(const Names& words);
int exec_command(const Names& words);
int test_command(const Names& words);
int shell_command(const Names& words);
int fault_command(const Names& words);
int inject_command(const Names& words);
int list_command(const Names& words);
int check_command(const Names& words);
int schema_command(const Names& words);
int compare_command(const Names& words);
int report_command(const Names& words);
int doctor_command(const Names& words);

/// The half of `doctor` that runs inside the namespaces.
int doctor_probe_command(const Names& words);

}  // namespace poolchaos
