#include "harness/lab/wire/wire_protocol.hpp"

namespace poolchaos {
namespace {

// Nothing is read of its Thrift messages.
const KnownWireProtocol kMetastoreWire("metastore", std::make_shared<WireProtocol>());
const KnownProtocol kMetastoreProtocol("metastore", {.plain_read = "get_all_databases"});

}  // namespace

}  // namespace poolchaos
