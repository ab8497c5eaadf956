#if canImport(CCurl)
  internal import CCurl
  import Foundation

  extension URLError {
    private static let curlCodes: [(Code, [CURLcode])] = [
      (.unsupportedURL, [CURLE_UNSUPPORTED_PROTOCOL]),
      (.badURL, [CURLE_URL_MALFORMAT]),
      (.cannotFindHost, [CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY]),
      (.cannotConnectToHost, [CURLE_COULDNT_CONNECT]),
      (.timedOut, [CURLE_OPERATION_TIMEDOUT]),
      (
        .networkConnectionLost,
        [CURLE_PARTIAL_FILE, CURLE_GOT_NOTHING, CURLE_SEND_ERROR, CURLE_RECV_ERROR, CURLE_HTTP2, CURLE_HTTP2_STREAM]
      ),
      (.badServerResponse, [CURLE_WEIRD_SERVER_REPLY, CURLE_WRITE_ERROR]),
      (.cannotDecodeContentData, [CURLE_BAD_CONTENT_ENCODING]),
      (.secureConnectionFailed, [CURLE_SSL_CONNECT_ERROR, CURLE_SSL_CIPHER, CURLE_SSL_CACERT_BADFILE]),
      (.serverCertificateUntrusted, [CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_ISSUER_ERROR]),
      (.clientCertificateRejected, [CURLE_SSL_CERTPROBLEM]),
      (.cancelled, [CURLE_ABORTED_BY_CALLBACK]),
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
