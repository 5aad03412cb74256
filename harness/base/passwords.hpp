#pragma once

#include <string>
#include <string_view>
#include <vector>

// How a password gives itself away: by the name that it goes under, or by the text around it.
namespace poolchaos {

inline constexpr const char* kHidden = "***";
/// A shorter password is hidden only where it was given: replacing it everywhere would wreck the rest.
inline constexpr size_t kShortestToSearchFor = 4;

/// Whether a setting under this key holds a secret.
bool names_a_secret(const std::string& key);

/// The same for a name that its author made up, such as a parameter's. There the word may stand anywhere.
bool hints_at_a_secret(const std::string& name);

/// Whether an environment variable holds one.
bool is_secret_variable(const std::string& name, const std::string& value);

/// Whether the text has any word that may lead to one.
bool mentions_a_secret(std::string_view text);

/// Text to hide.
struct PasswordSpan {
  size_t begin = 0;
  size_t end = 0;
  /// A statement that sets a password, to the end of its line, since only its server knows where the quoting
  /// ends. Otherwise the password alone, from a URL or an option.
  bool is_statement = false;
};

/// In the order of the text.
std::vector<PasswordSpan> find_passwords(std::string_view text);
std::string hide_passwords(std::string text);

/// For text that is known to be SQL, however it is laid out and quoted.
bool sets_a_password(std::string_view sql);

/// The part of such a statement that holds the password, and maybe more.
std::string_view password_part(std::string_view statement);

}  // namespace poolchaos
