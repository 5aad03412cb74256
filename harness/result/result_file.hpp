#pragma once

#include "harness/os/files.hpp"
#include "harness/result/result.hpp"
#include "harness/result/search_summary.hpp"

// The one place that knows the keys of result.json and search.json.
namespace poolchaos {

Json as_json(Result result);
/// Whole or not at all.
void write_result(const Path& file, const Result& result);
/// From any release. Throws if it is damaged.
Result read_result(const Path& file);
/// None if it is missing or damaged.
std::optional<Result> read_result_if_whole(const Path& file);

/// What a timeline draws of it.
Json timeline_parts(Result result);
/// What a page shows under "Versions and settings".
Json versions_and_settings(const Result& result);
HangOutput read_hang_output(const Json& event);
std::string name_of(RemedyStatus status);

void write_search_summary(const Path& file, SearchSummary summary);
SearchSummary read_search_summary(const Path& file);

/// An object of version 1 that has those keys. Throws if the file is anything else.
Json read_stored(const Path& file, const Names& keys = {});

}  // namespace poolchaos
