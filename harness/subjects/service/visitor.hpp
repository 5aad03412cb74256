#pragma once

#include "harness/lab/play/lab.hpp"
#include "harness/scenario/service/app.hpp"
#include "harness/subjects/service/answers.hpp"

namespace poolchaos {

/// The user whom the requests come from, with the cookies and the saved values of a login.
class Visitor {
 public:
  /// That request as it is sent. `more` are further values.
  HttpRequest dressed(const HttpRequest& request, Placeholders more = {}) const;
  void keep_cookies(const HttpRequest& request, const HttpAnswer& answer);
  /// Throws, with what the answer has instead, if it lacks the value.
  void save(const SavedValue& value, const HttpAnswer& answer);

 private:
  /// By path and name.
  std::map<std::pair<std::string, std::string>, std::string> cookies_;
  Placeholders values_;
};

/// The path and the query that it redirects to on the same service; or empty.
std::string local_redirect(const HttpAnswer& answer);

}  // namespace poolchaos
