#pragma once

#include "harness/lab/network/http_client.hpp"

// Which of a program's answers are successes.
namespace poolchaos {

/// Its status, then `why`, and the start of its body.
std::string describe_answer(const HttpAnswer& answer, const std::string& why = "");
/// How much of an answer's body it takes to judge it.
size_t body_needed_for(const HttpRequest& request);

/// The error, as the history has it, of an answer that is missing, has a status from 400 up, or does not meet
/// the request's `expect`. Null for any other.
Json plain_error_of(const HttpRequest& request, const HttpAnswer& answer);

/// What one request was answered while no fault was in force.
class HealthyAnswers {
 public:
  void learn(const HttpAnswer& answer);
  /// As plain_error_of(), but also for a status or a redirect that is unlike the healthy ones, as far as
  /// `expect` does not say what it should be.
  Json error_of(const HttpRequest& request, const HttpAnswer& answer) const;
  /// False for a redirect with nothing to compare it to, which may as well lead to an error page.
  bool can_judge(const HttpRequest& request, const HttpAnswer& answer) const;

 private:
  struct Sample {
    int status = 0;
    /// Where it redirects to; empty if it does not.
    std::string location;
  };

  bool is_usual_redirect(const std::string& location) const;

  std::vector<Sample> samples_;
};

}  // namespace poolchaos
