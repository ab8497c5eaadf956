// Everything of libcurl's that differs between versions, or that Swift cannot call, is settled here.
#include <curl/curl.h>

#if LIBCURL_VERSION_NUM < 0x074400
#error "LocalResources needs libcurl 7.68 or later."
#endif

// A constant is an enum case in one version and a macro in another, and Swift sees those as different types. So Swift
// never names one directly: CURLE_OK is ccurl_E_OK, with the type that is given here.
#define CCURL_CONSTANT(type, name) static const type ccurl_##name = CURL##name;
#define CCURL_OPTION(name) CCURL_CONSTANT(CURLoption, OPT_##name)
#define CCURL_ERROR(name) CCURL_CONSTANT(CURLcode, E_##name)

CCURL_OPTION(BUFFERSIZE)
CCURL_OPTION(CAINFO)
CCURL_OPTION(CAPATH)
CCURL_OPTION(CONNECTTIMEOUT)
CCURL_OPTION(CONNECT_ONLY)
CCURL_OPTION(CUSTOMREQUEST)
CCURL_OPTION(ERRORBUFFER)
CCURL_OPTION(HEADERDATA)
CCURL_OPTION(HEADERFUNCTION)
CCURL_OPTION(HTTPHEADER)
CCURL_OPTION(HTTPPROXYTUNNEL)
CCURL_OPTION(HTTP_VERSION)
CCURL_OPTION(INFILESIZE_LARGE)
CCURL_OPTION(LOW_SPEED_LIMIT)
CCURL_OPTION(LOW_SPEED_TIME)
CCURL_OPTION(NETRC)
CCURL_OPTION(NETRC_FILE)
CCURL_OPTION(NOBODY)
CCURL_OPTION(NOPROXY)
CCURL_OPTION(NOSIGNAL)
CCURL_OPTION(OPENSOCKETDATA)
CCURL_OPTION(PIPEWAIT)
CCURL_OPTION(PROXY)
CCURL_OPTION(READDATA)
CCURL_OPTION(READFUNCTION)
CCURL_OPTION(SEEKDATA)
CCURL_OPTION(SUPPRESS_CONNECT_HEADERS)
CCURL_OPTION(UPLOAD)
CCURL_OPTION(URL)
CCURL_OPTION(USERAGENT)
CCURL_OPTION(WRITEDATA)
CCURL_OPTION(WRITEFUNCTION)

CCURL_ERROR(OK)
CCURL_ERROR(ABORTED_BY_CALLBACK)
CCURL_ERROR(AGAIN)
CCURL_ERROR(COULDNT_CONNECT)
CCURL_ERROR(COULDNT_RESOLVE_HOST)
CCURL_ERROR(COULDNT_RESOLVE_PROXY)
CCURL_ERROR(GOT_NOTHING)
CCURL_ERROR(HTTP2)
CCURL_ERROR(HTTP2_STREAM)
CCURL_ERROR(OPERATION_TIMEDOUT)
CCURL_ERROR(PARTIAL_FILE)
CCURL_ERROR(PEER_FAILED_VERIFICATION)
CCURL_ERROR(RECV_ERROR)
CCURL_ERROR(SEND_ERROR)
CCURL_ERROR(SSL_CACERT_BADFILE)
CCURL_ERROR(SSL_CERTPROBLEM)
CCURL_ERROR(SSL_CIPHER)
CCURL_ERROR(SSL_CONNECT_ERROR)
CCURL_ERROR(SSL_ISSUER_ERROR)
CCURL_ERROR(UNSUPPORTED_PROTOCOL)
CCURL_ERROR(URL_MALFORMAT)
CCURL_ERROR(WEIRD_SERVER_REPLY)
CCURL_ERROR(WRITE_ERROR)

CCURL_CONSTANT(CURLMcode, M_OK)
CCURL_CONSTANT(CURLMSG, MSG_DONE)
CCURL_CONSTANT(CURLMoption, MOPT_MAXCONNECTS)
CCURL_CONSTANT(CURLMoption, MOPT_MAX_TOTAL_CONNECTIONS)
CCURL_CONSTANT(int, PAUSE_CONT)

static const long ccurl_ERROR_SIZE = CURL_ERROR_SIZE;
static const long ccurl_HTTP_1_1 = CURL_HTTP_VERSION_1_1;
static const long ccurl_NETRC_OPTIONAL = CURL_NETRC_OPTIONAL;
static const int ccurl_SEEKFUNC_OK = CURL_SEEKFUNC_OK;
static const curl_socket_t ccurl_SOCKET_BAD = CURL_SOCKET_BAD;
static const size_t ccurl_WRITEFUNC_PAUSE = CURL_WRITEFUNC_PAUSE;

// Swift cannot call variadic C functions, so each argument type gets a wrapper.
typedef size_t (*ccurl_data_callback)(char *_Nonnull, size_t, size_t, void *_Nonnull);
typedef int (*ccurl_seek_callback)(void *_Nonnull, curl_off_t, int);
typedef curl_socket_t (*ccurl_socket_callback)(void *_Nonnull, curlsocktype, struct curl_sockaddr *_Nonnull);

static inline CURLcode ccurl_set_long(CURL *_Nonnull easy, CURLoption option, long value) {
  return curl_easy_setopt(easy, option, value);
}

static inline CURLcode ccurl_set_size(CURL *_Nonnull easy, CURLoption option, curl_off_t value) {
  return curl_easy_setopt(easy, option, value);
}

static inline CURLcode ccurl_set_string(CURL *_Nonnull easy, CURLoption option, const char *_Nullable value) {
  return curl_easy_setopt(easy, option, value);
}

static inline CURLcode ccurl_set_pointer(CURL *_Nonnull easy, CURLoption option, void *_Nullable value) {
  return curl_easy_setopt(easy, option, value);
}

static inline CURLcode ccurl_set_data_callback(CURL *_Nonnull easy, CURLoption option,
                                               ccurl_data_callback _Nonnull callback) {
  return curl_easy_setopt(easy, option, callback);
}

static inline CURLcode ccurl_set_seek_callback(CURL *_Nonnull easy, ccurl_seek_callback _Nonnull callback) {
  return curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, callback);
}

static inline CURLcode ccurl_set_socket_callback(CURL *_Nonnull easy, ccurl_socket_callback _Nonnull callback) {
  return curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, callback);
}

static inline const void *_Nonnull ccurl_address(struct curl_sockaddr *_Nonnull peer) { return &peer->addr; }

static inline CURLcode ccurl_allow_only_http(CURL *_Nonnull easy) {
#if LIBCURL_VERSION_NUM >= 0x075500
  return curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
  return curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
}

static inline CURLMcode ccurl_multi_set_long(CURLM *_Nonnull multi, CURLMoption option, long value) {
  return curl_multi_setopt(multi, option, value);
}

static inline CURLcode ccurl_global_init(void) { return curl_global_init(CURL_GLOBAL_DEFAULT); }

// What a proxy answered to CONNECT, or 0.
static inline long ccurl_tunnel_status(CURL *_Nonnull easy) {
  long status = 0;
  curl_easy_getinfo(easy, CURLINFO_HTTP_CONNECTCODE, &status);
  return status;
}

static inline curl_socket_t ccurl_active_socket(CURL *_Nonnull easy) {
  curl_socket_t socket = CURL_SOCKET_BAD;
  curl_easy_getinfo(easy, CURLINFO_ACTIVESOCKET, &socket);
  return socket;
}
