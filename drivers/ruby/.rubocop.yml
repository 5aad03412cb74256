AllCops:
  NewCops: disable
  SuggestExtensions: false
  TargetRubyVersion: 3.0

# clang-tidy sets no such limits on the core either.
Metrics:
  Enabled: false
