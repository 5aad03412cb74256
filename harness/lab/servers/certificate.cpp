#include <openssl/pem.h>

#include "harness/base/error.hpp"
#include "harness/base/owned.hpp"
#include "harness/lab/servers/server.hpp"
#include "harness/scenario/engines.hpp"

namespace poolchaos {

void write_certificate(const Path& folder) {
  constexpr long kDay = 24L * 3600;
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509> certificate(X509_new(), X509_free);
  X509_set_version(certificate.get(), X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate.get()), 1);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -kDay);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 365 * kDay);
  X509_NAME* name = X509_get_subject_name(certificate.get());
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const uint8_t*>(kDatabaseHost), -1,
                             -1, 0);
  X509_set_issuer_name(certificate.get(), name);
  const auto create = [&](const char* file) {
    return Owned<BIO>(BIO_new_file((folder / file).c_str(), "w"), BIO_vfree);
  };
  if (!key || X509_set_pubkey(certificate.get(), key.get()) == 0 ||
      X509_sign(certificate.get(), key.get(), EVP_sha256()) == 0 ||
      PEM_write_bio_X509(create("cert.pem").get(), certificate.get()) == 0 ||
      PEM_write_bio_PrivateKey(create("key.pem").get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) ==
          0) {
    throw Error("cannot make a TLS certificate in {}", folder.string());
  }
  permissions(folder / "key.pem", std::filesystem::perms::owner_read);
}

}  // namespace poolchaos
