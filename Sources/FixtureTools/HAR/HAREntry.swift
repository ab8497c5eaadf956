import Foundation
import LocalResourcesCore
import LocalResourcesLinks
import LocalResourcesSockets

/// Why an entry cannot be replayed.
package struct Skip: Error, Sendable, Equatable {
  /// The raw values are part of `import --json`.
  package enum Kind: String, Sendable, Encodable {
    case malformed, informational, partial, filtered, exists
    case notHTTP = "not-http"
    case failedRequest = "failed-request"
    case bodyMissing = "body-missing"
    case notModified = "not-modified"
    case tooMany = "too-many"
  }

  let kind: Kind
  let reason: String

  init(_ kind: Kind, _ reason: String) {
    self.kind = kind
    self.reason = reason
  }
}

/// One request and its reply. Bodies are decoded only when they are asked for.
struct HAREntry {
  /// From 1.
  let number: Int
  let method: String
  let url: String
  let status: Int?
  private let started: JSONTree
  private let requestHeaders: HTTPHeaders
  private let requestSize: Int?
  private let postData: JSONTree
  private let replyHeaders: HTTPHeaders
  private let replySize: Int?
  private let content: JSONTree
  /// What the browser said went wrong.
  private let error: String?
  /// Those of a WebSocket, as Chrome and mitmproxy write them.
  private let messages: JSONTree

  init(_ entry: JSONTree, number: Int) {
    let request = entry[field: "request"]
    let response = entry[field: "response"]
    self.number = number
    messages = entry[field: "_webSocketMessages"]
    method =
      messages.elements.isEmpty ? request[field: "method"].exactString?.uppercased() ?? "" : HTTPRequest.socketMethod
    url = request[field: "url"].exactString ?? ""
    status = response[field: "status"].integer
    started = entry[field: "startedDateTime"]
    requestHeaders = Self.headers(request[field: "headers"])
    requestSize = request[field: "bodySize"].integer
    postData = request[field: "postData"]
    content = response[field: "content"]
    replySize = response[field: "bodySize"].integer
    error = [response[field: "_error"].exactString, response[field: "_failureText"].exactString].compactMap { $0 }.first
    { !$0.isEmpty }
    var headers = Self.headers(response[field: "headers"])
    if headers["Content-Type"] == nil, let type = content[field: "mimeType"].exactString, type.contains("/") {
      headers["Content-Type"] = type
    }
    if headers["Location"] == nil, let target = response[field: "redirectURL"].exactString, !target.isEmpty {
      headers["Location"] = target
    }
    replyHeaders = headers
  }

  var startTime: Date? {
    guard let text = started.exactString, text.utf8.count < 40 else { return nil }
    return try? Date.ISO8601FormatStyle(includingFractionalSeconds: text.contains(".")).parse(text)
  }

  /// Where the request's body was not captured whole, the key is the one for any body.
  /// - Parameter ledger: Puts stand-ins for what earlier replies handed out.
  func key(
    rules: KeyRules, folder: String?, ledger: SecretLedger? = nil, bindings: SlotBindings = SlotBindings(),
    evidence: Evidence = Evidence()
  ) throws(Skip) -> RequestKey {
    guard !url.isEmpty else { throw Skip(.malformed, "it has no request.url") }
    guard let url = URL(link: messages.elements.isEmpty ? url : url.handshakeURL ?? url), method != "CONNECT" else {
      throw Skip(.notHTTP, "it is no http or https request")
    }
    var request = HTTPRequest(method: method, url: url, headers: requestHeaders)
    if request.headers["Content-Type"] == nil {
      request.headers["Content-Type"] = postData[field: "mimeType"].exactString
    }
    let body = requestBody(type: request.headers["Content-Type"], folder: folder)
    request.body = body ?? Data()
    request = ledger?.asOnReplay(request) ?? request
    do {
      var key = try RequestKey(request, rules: rules)
      request.isFromAnotherProcess = true
      let clocks = startTime.map { [$0] } ?? []
      key.sent = SentRequest(request, rules: rules, bindings: bindings, evidence: evidence, clocks: clocks)
      if body == nil { (key.body, key.sent) = (.any, nil) }
      if let ledger { key.hide(knownTo: ledger) }
      return key
    } catch {
      throw Skip(.malformed, "request.method is not an HTTP method")
    }
  }

  /// For a WebSocket whose messages were captured, the body is their conversation.
  func reply(folder: String?, to request: HTTPRequest?, in circumstances: Scribe.Circumstances) throws(Skip)
    -> (status: Int, headers: HTTPHeaders, body: Data)
  {
    guard let request, request.opensSocket else { return try reply(folder: folder) }
    let scribe = Scribe(handshake: request, at: startTime ?? Date(), in: circumstances)
    var lines = Data()
    for item in messages.elements {
      let text = item[field: "data"].exactString
      let isBinary = item[field: "opcode"].integer == 2
      guard [1, 2].contains(item[field: "opcode"].integer ?? 1) else { continue }
      let binary = text.flatMap { isBinary ? Data(base64Encoded: $0) : nil }
      guard let message = isBinary ? binary.map(SocketMessage.binary) : text.map(SocketMessage.text),
        let type = item[field: "type"].exactString, ["send", "receive"].contains(type)
      else { throw Skip(.malformed, "one of its _webSocketMessages has no type or no readable data") }
      let seconds = Double(item[field: "time"].text).flatMap { (0..<1e11).contains($0) ? $0 : nil }
      let time = seconds.map(Date.init(timeIntervalSince1970:)) ?? startTime ?? Date()
      do { lines += try scribe.lines(for: message, isFromClient: type == "send", at: time).utf8 } catch {
        throw Skip(.malformed, "\(error)")
      }
    }
    var headers: HTTPHeaders = ["Content-Type": MediaType.conversation]
    headers["Sec-WebSocket-Protocol"] = replyHeaders["Sec-WebSocket-Protocol"]
    return (200, headers, lines)
  }

  /// With its whole body, decoded. A 304 that carries the cached body, and a 206 that is the whole, come as a 200.
  func reply(folder: String?) throws(Skip) -> (status: Int, headers: HTTPHeaders, body: Data) {
    guard let status, status <= 999 else { throw Skip(.malformed, "response.status is not a status") }
    let cause = error.map { " (\($0.prefix(80)))" } ?? ""
    guard status >= 100 else { throw Skip(.failedRequest, "it got no reply" + cause) }
    guard status >= 200 else { throw Skip(.informational, "status \(status) is not a final reply") }
    var headers = replyHeaders
    let isBodiless = method == "HEAD" || status == 204 || status == 205
    if isBodiless && status != 304 && status != 206 { return (status, headers, Data()) }
    // Browsers keep no body for a redirect, and no client needs one.
    let isRedirect = HTTPReply(status: status, headers: headers).redirectLocation != nil
    guard error == nil || isRedirect else { throw Skip(.failedRequest, "the transfer broke off" + cause) }
    let body = try HARContent(content, folder: folder).replyBody(headers: &headers)
    if status == 304 {
      guard let body, !body.isEmpty else { throw Skip(.notModified, "it is a 304 without the cached body") }
      return (200, headers, body)
    }
    guard body?.isEmpty == false || isRedirect || wasEmpty(hasText: body != nil) else {
      throw Skip(.bodyMissing, "the capture has no body for it; export it with content")
    }
    guard status == 206 else { return (status, headers, body ?? Data()) }
    guard let body, HTTPReply(status: status, headers: headers, body: .data(body)).isWholeRange else {
      throw Skip(.partial, "it is only a range of the file; fetch that with `fixture-fetch add`")
    }
    headers["Content-Range"] = nil
    return (200, headers, body)
  }

  /// Tools write a size of 0 for bodies that they have left out, so that alone proves nothing.
  private func wasEmpty(hasText: Bool) -> Bool {
    let size = content[field: "size"].integer
    guard size ?? 0 <= 0 else { return false }
    if let length = replyHeaders["Content-Length"]?.wholeNumber { return length == 0 }
    let isAsset = MediaType.kind(ofExtension: MediaType.fileExtension(for: replyHeaders["Content-Type"])) != .data
    return !isAsset && size == 0 && (hasText || replySize == 0)
  }

  private func requestBody(type: String?, folder: String?) -> Data? {
    let text = try? HARContent(postData, folder: folder).bytes()
    let isMultipart = type?.lowercased().hasPrefix("multipart/") == true
    let length = requestHeaders["Content-Length"]?.wholeNumber
    if let text, !text.isEmpty {
      // Browsers leave out the contents of uploaded files, and spoil bytes that are not text.
      let lacksFiles = isMultipart && text.range(of: Data("filename=".utf8)) != nil
      let isPlain = ["encoding", "_file", "_sha1"].allSatisfy { postData[field: $0].exactString == nil }
      let isBinary = text.contains { $0 < .space && !$0.isSpace } && !text.allSatisfy(\.isASCII) && length != text.count
      let isSpoilt = isPlain && (isBinary || text.range(of: Data("\u{FFFD}".utf8)) != nil)
      return lacksFiles || isSpoilt ? nil : text
    }
    let fields = postData[field: "params"].elements
    guard !fields.isEmpty else {
      let isUnknown =
        length == nil && text == nil && requestSize ?? -1 < 0 && ["POST", "PUT", "PATCH"].contains(method)
      let wasLeftOut = max(requestSize ?? 0, length ?? 0) > 0
      return isUnknown || wasLeftOut ? nil : Data()
    }
    let escaped: (JSONTree) -> String = {
      $0.exactString?.addingPercentEncoding(withAllowedCharacters: .alphanumerics) ?? ""
    }
    return isMultipart
      ? nil
      : Data(fields.map { escaped($0[field: "name"]) + "=" + escaped($0[field: "value"]) }.joined(separator: "&").utf8)
  }

  /// Repeats may come as a list, or joined by line breaks. HTTP/2's `:status` and its like are not valid, and go.
  private static func headers(_ list: JSONTree) -> HTTPHeaders {
    var headers = HTTPHeaders()
    for header in list.elements {
      let name = header[field: "name"].exactString ?? ""
      let value = header[field: "value"]
      for text in (value.elements + [value]).compactMap({ $0.exactString ?? $0.integer.map(String.init) }) {
        let lines = text.utf8.contains(.lineFeed) ? TextFile.lines(of: text) : [text]
        headers.fields += lines.map { HTTPHeaders.Field(name, $0) }.filter(\.isValid)
      }
    }
    return headers
  }
}

extension JSONTree {
  /// Null for a member that is not there.
  subscript(field key: String) -> JSONTree { self[key] ?? .null }

  /// Some tools write numbers as strings, or with a fraction.
  var integer: Int? {
    guard case .scalar(let text) = self else { return nil }
    return Double(text).flatMap { Int(exactly: $0) } ?? exactString.flatMap { Int($0) }
  }
}
