#if canImport(CCurl)
  internal import CCurl
  import Foundation
  import LocalResourcesCore

  extension URLError {
    private static let curlCodes: [(Code, [CURLcode])] = [
      (.unsupportedURL, [ccurl_E_UNSUPPORTED_PROTOCOL]),
      (.badURL, [ccurl_E_URL_MALFORMAT]),
      (.cannotFindHost, [ccurl_E_COULDNT_RESOLVE_HOST, ccurl_E_COULDNT_RESOLVE_PROXY]),
      (.cannotConnectToHost, [ccurl_E_COULDNT_CONNECT]),
      (.timedOut, [ccurl_E_OPERATION_TIMEDOUT]),
      (
        .networkConnectionLost,
        [
          ccurl_E_PARTIAL_FILE, ccurl_E_GOT_NOTHING, ccurl_E_SEND_ERROR, ccurl_E_RECV_ERROR, ccurl_E_HTTP2,
          ccurl_E_HTTP2_STREAM,
        ]
      ),
      (.badServerResponse, [ccurl_E_WEIRD_SERVER_REPLY, ccurl_E_WRITE_ERROR]),
      (.secureConnectionFailed, [ccurl_E_SSL_CONNECT_ERROR, ccurl_E_SSL_CIPHER, ccurl_E_SSL_CACERT_BADFILE]),
      (.serverCertificateUntrusted, [ccurl_E_PEER_FAILED_VERIFICATION, ccurl_E_SSL_ISSUER_ERROR]),
      (.clientCertificateRejected, [ccurl_E_SSL_CERTPROBLEM]),
      (.cancelled, [ccurl_E_ABORTED_BY_CALLBACK]),
    ]

    init(curl code: CURLcode, detail: String) {
      var mapped: Code = Self.curlCodes.first { $0.1.contains(code) }?.0 ?? .unknown
      if mapped == .serverCertificateUntrusted && detail.contains("expired") { mapped = .serverCertificateHasBadDate }
      // libcurl has one code for a scheme that it lacks and for a reply that is not HTTP.
      if mapped == .unsupportedURL && detail.contains("HTTP") { mapped = .badServerResponse }
      self.init(mapped, Wording.printable(detail.isEmpty ? String(cString: curl_easy_strerror(code)) : detail.trimmed))
    }
  }
#endif
