// The direct SHA-256 calls need no provider to be loaded, and no allocation for each file.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
