#pragma once

#include "harness/base/pattern.hpp"
#include "harness/project/compose/draft.hpp"

namespace poolchaos {

/// Each adds to the draft's `requests`. `port` is the service's, if that is known.
void draft_requests_from_openapi(const Path& file, std::optional<int> port, Draft& draft);
/// This may add a `login` too. No cookie, token or password of the capture is copied.
void draft_requests_from_har(const Path& file, std::optional<int> port, Draft& draft);

/// Every step of a scenario makes all the requests, so each further one slows the gate.
inline constexpr size_t kMostDraftedRequests = 12;

/// Under a name that is made of `words`. False if there is no room.
inline bool add_drafted_request(const std::string& words, const Json& request, Draft& draft) {
  static const Pattern kGap("[^A-Za-z0-9]+");
  Json& requests = draft.file["requests"];
  if (requests.size() >= kMostDraftedRequests) return false;
  const std::string stem = replaced(trimmed(kGap.replace(words, " ")), " ", "-");
  std::string name = stem;
  for (int number = 2; requests.contains(name); ++number) name = fmt::format("{}-{}", stem, number);
  requests[name] = request.size() == 1 ? request.at("url") : request;
  return true;
}

}  // namespace poolchaos
