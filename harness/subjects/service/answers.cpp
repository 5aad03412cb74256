#include "harness/subjects/service/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

namespace poolchaos {
namespace {

constexpr size_t kBodyShown = 200;
constexpr size_t kBodySearched = 16 << 20;
constexpr size_t kMostSamples = 8;

std::string redirect_of(const HttpAnswer& answer) {
  const auto location = answer.headers.find("location");
  return answer.status / 100 == 3 && location != answer.headers.end() ? location->second : "";
}

std::string describe_status(int status, const std::string& location) {
  return fmt::format("HTTP {}{}{}", status, location.empty() ? "" : " to ", location);
}

Json error_for(const HttpAnswer& answer, const std::string& why) {
  return {{"code", answer.status}, {"message", describe_answer(answer, why)}};
}

/// A value that is given without parameters, such as a charset, holds with any.
bool has_header(const HttpAnswer& answer, const std::string& name, const std::string& value) {
  const auto [first, last] = answer.headers.equal_range(name);
  return std::any_of(first, last, [&](const auto& each) {
    return each.second == value || each.second.starts_with(value + ";");
  });
}

/// Its segments, keys and values, and the signs between them.
Names parts_of_url(std::string_view url) {
  Names parts;
  while (!url.empty()) {
    parts.emplace_back(url.substr(0, std::max<size_t>(url.find_first_of("/?&=#;"), 1)));
    url.remove_prefix(parts.back().size());
  }
  return parts;
}

/// What ids that change from one answer to the next still have in common.
enum class IdForm { number, long_text, other };

IdForm form_of_id(const std::string& part) {
  constexpr size_t kLongerThanAWord = 20;
  if (part.find_first_not_of("0123456789.") == std::string::npos) return IdForm::number;
  return part.size() >= kLongerThanAWord ? IdForm::long_text : IdForm::other;
}

long digits_in(const std::string& part) {
  return std::ranges::count_if(part, [](unsigned char each) { return std::isdigit(each) != 0; });
}

/// Whether it is another id like those, and not the name of a page.
bool is_like_ids(const std::string& part, const Names& ids) {
  const IdForm form = form_of_id(ids.front());
  if (form != IdForm::other && std::ranges::count(ids, form, form_of_id) == std::ssize(ids))
    return form_of_id(part) == form;
  const auto [shortest, longest] = std::ranges::minmax(ids | std::views::transform(std::ranges::size));
  const bool are_words = shortest != longest && std::ranges::count(ids, 0, digits_in) > 0;
  const auto is_in_it = [lower = lower_case(part)](const char* word) {
    return lower.find(word) != std::string::npos;
  };
  return (digits_in(part) > 0 || part.size() == shortest || are_words) &&
         std::ranges::none_of(std::array{"error", "failed", "failure", "login"}, is_in_it);
}

/// `healthy` has that part of each healthy redirect.
bool is_usual_part(const std::string& part, const Names& healthy) {
  constexpr long kDigitsOfADate = 4;
  const bool varies = std::set(healthy.begin(), healthy.end()).size() > 1 ||
                      digits_in(healthy.front()) >= (healthy.size() == 1 ? 1 : kDigitsOfADate);
  return contains(healthy, part) || (varies && is_like_ids(part, healthy));
}

}  // namespace

std::string describe_answer(const HttpAnswer& answer, const std::string& why) {
  const std::string body = replaced(replaced(answer.body.substr(0, kBodyShown), "\n", " "), "\r", " ");
  const std::string location = redirect_of(answer);
  return describe_status(answer.status, location) + why +
         (body.empty() || !location.empty() ? "" : ": " + body);
}

size_t body_needed_for(const HttpRequest& request) {
  return request.expect.texts.empty() && !request.needs_body ? kBodyShown : kBodySearched;
}

Json plain_error_of(const HttpRequest& request, const HttpAnswer& answer) {
  const HttpExpectation& expect = request.expect;
  if (answer.status == 0)
    return {{"message", "the program refused the request, or closed it without a whole answer"}};
  if (expect.statuses.empty() && answer.status >= 400) return error_for(answer, "");
  if (!expect.statuses.empty() && std::ranges::count(expect.statuses, answer.status) == 0)
    return error_for(answer, fmt::format(", where {} is expected", fmt::join(expect.statuses, " or ")));
  for (const auto& [name, value] : expect.headers) {
    if (!has_header(answer, name, value))
      return error_for(answer, fmt::format(R"(, without the expected header "{}: {}")", name, value));
  }
  for (const std::string& text : expect.texts) {
    if (answer.body.find(text) == std::string::npos)
      return error_for(answer, fmt::format(R"(, without the expected "{}")", text));
  }
  return {};
}

void HealthyAnswers::learn(const HttpAnswer& answer) {
  if (std::ranges::count(samples_, answer.status, &Sample::status) < long{kMostSamples})
    samples_.push_back({answer.status, redirect_of(answer)});
}

bool HealthyAnswers::can_judge(const HttpRequest& request, const HttpAnswer& answer) const {
  return !samples_.empty() || redirect_of(answer).empty() || request.expect.headers.contains("location");
}

Json HealthyAnswers::error_of(const HttpRequest& request, const HttpAnswer& answer) const {
  if (Json error = plain_error_of(request, answer); !error.is_null() || samples_.empty()) return error;
  const bool has_usual_status = std::ranges::count(samples_, answer.status, &Sample::status) > 0;
  // A status that only `expect` allows has no healthy redirect to go by.
  const bool is_right =
      has_usual_status ? request.expect.headers.contains("location") || is_usual_redirect(redirect_of(answer))
                       : !request.expect.statuses.empty();
  if (is_right) return {};
  return error_for(answer, ", where the healthy answer was " +
                               describe_status(samples_.back().status, samples_.back().location));
}

bool HealthyAnswers::is_usual_redirect(const std::string& location) const {
  const Names parts = parts_of_url(location);
  std::vector<Names> healthy(parts.size());
  for (const Sample& sample : samples_) {
    const Names others = parts_of_url(sample.location);
    for (size_t i = 0; others.size() == parts.size() && i < parts.size(); ++i)
      healthy[i].push_back(others[i]);
  }
  return parts.empty() ? std::ranges::count(samples_, "", &Sample::location) > 0
                       : !healthy.front().empty() && std::ranges::equal(parts, healthy, is_usual_part);
}

}  // namespace poolchaos
