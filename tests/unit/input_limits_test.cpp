#include <gmock/gmock.h>

#include "harness/base/error.hpp"
#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void read_members(Json members) {
  members.update({{"version", 1}, {"checks", {{{"kind", "succeeds"}}}}});
  scenario_from(to_text(members));
}

TEST(InputLimits, ParametersCannotBlowAFileUp) {
  const Json params{{"big", std::string(1 << 20, 'x')}};
  const auto with_setup = [&](const Json& setup) {
    return [=] { read_members({{"params", params}, {"servers", {{"a", {{"setup", setup}}}}}}); };
  };
  EXPECT_NO_THROW(with_setup(Names(16, "${big}"))());
  EXPECT_THAT(
      with_setup(Names(17, "${big}")),
      ThrowsMessage<Error>(HasSubstr(R"(servers.a.setup[16]: with "${big}" here, parameters add more)")));
  EXPECT_THAT(with_setup(join(Names(17, "${big}"))), ThrowsMessage<Error>(HasSubstr("limit of 16 MiB")));
}

TEST(InputLimits, ASixthShapeAtOnceIsRefused) {
  const auto after_five = [](const Json& last) {
    std::vector<Json> faults(5, {{"kind", "shape"}, {"delay", "1ms"}, {"at", "1s"}, {"for", "2s"}});
    faults.push_back({{"kind", "shape"}, {"delay", "1ms"}});
    faults.back().update(last);
    return [=] { read_members({{"faults", faults}}); };
  };
  EXPECT_THAT(after_five({{"at", "2s"}}),
              ThrowsMessage<Error>(HasSubstr("faults[5]: at most 5 shape faults can be in force at once")));
  EXPECT_THAT(after_five({{"at", "1s"}}), ThrowsMessage<Error>(HasSubstr("faults[5]")));
  EXPECT_THAT(after_five({{"at", "0s"}}), ThrowsMessage<Error>(HasSubstr("faults[4]")));
  EXPECT_NO_THROW(after_five({{"at", "3s"}})());
  EXPECT_NO_THROW(after_five({{"at", "0s"}, {"for", "999ms"}})());
}

TEST(InputLimits, ANumberMustFitItsType) {
  for (const char* number : {"65536", "-1", "-1.0", "1e300", "18446744073709551615"})
    EXPECT_THROW(value_as<uint16_t>(Json::parse(number)), std::range_error) << number;
  EXPECT_THROW(value_as<long long>(Json::parse("9223372036854775808")), std::range_error);
  EXPECT_EQ(value_as<uint16_t>(Json::parse("65535.0")), 65535);
}

}  // namespace
}  // namespace poolchaos
