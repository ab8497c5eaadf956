import Foundation
import LocalResources
import LocalResourcesLinks

/// Changes the links in one reply so that those to fixture hosts lead back to the server.
struct LinkRewriter: Sendable {
  /// A larger document is rewritten off the server's thread, and so is sent whole and with no length.
  private static let promptLimit: Int = 1 << 20
  /// A new host folder changes a document's links, though not the origin's tag, so no cache may keep it under that.
  private static let unstored: HTTPHeaders.Field = .init("Cache-Control", "no-store")

  let addresses: AddressBook
  /// The server's origin, under the name that the client used for it.
  let server: String
  /// Where the reply is from.
  let url: URL
  let origin: Origin
  /// A proxy's client comes back by itself, except for https.
  let isProxied: Bool
  /// Is told of a document whose links could not be found.
  var onGap: (@Sendable (String) -> Void)?

  /// For a whole reply from a stub or a file.
  @Sendable
  func rewrite(stored original: HTTPReply) throws -> HTTPReply {
    var reply = rewritingHeaders(of: original)
    guard let length = reply.body.length, length > 0 else { return reply }
    let start = try reply.body.slice(0..<min(length, 64)).stored()
    guard let format = format(of: reply, start: start), isReadable(size: length) else { return reply }
    guard length <= Self.promptLimit else { return rewritingLater(reply, as: format) }
    let whole = try reply.body.stored()
    guard let changed = rewrite(whole, as: format, type: reply.headers["Content-Type"]) else { return reply }
    reply.body = .data(changed)
    if let tag = reply.fileTag?.text, tag == reply.headers["ETag"] {
      reply.headers["ETag"] = tag.dropLast() + "-\(changed.count)\""
    } else {
      reply.headers[Self.unstored.name] = Self.unstored.value
    }
    return reply
  }

  /// For a reply from the network, to which the request's range has been applied already.
  func rewrite(fetched original: HTTPReply) -> HTTPReply {
    var reply = rewritingHeaders(of: original)
    guard let format = format(of: reply, start: Data()) else { return reply }
    guard reply.body.length != 0 else {
      // A HEAD would state the length from before the links are changed.
      reply.headers["Content-Length"] = nil
      return reply
    }
    if reply.status == 206 {
      // Players ask for every playlist as `bytes=0-`.
      guard reply.isWholeRange else {
        report(gap: "only a part of it was asked for")
        return reply
      }
      reply.status = 200
      reply.headers["Content-Range"] = nil
    }
    return rewritingLater(reply, as: format)
  }

  /// Nil if nothing changes.
  func rewrite(_ body: Data, as format: LinkFormat, type: String?) -> Data? {
    guard isReadable(size: body.count), format != .json || Self.mentionsURL(body) else { return nil }
    let document = LinkedDocument(body, format: format, contentType: type, url: url, impliedLimit: 0)
    if format != .script, format != .html, let gap = document.found.gaps.first { report(gap: gap) }
    // An app joins a path in JSON to a base URL of its own.
    let base = format == .json ? nil : document.base == url ? origin : Origin(document.base)
    return document.replacingLinks { link in
      // A browser passes over a digest that it cannot read.
      guard link.role != .digest else { return "none" }
      return local(link.text, base: link.base.flatMap(Origin.init) ?? (link.role == .base ? origin : base))
    }
  }

  private func isReadable(size: Int) -> Bool {
    if size > LinkFormat.sizeLimit { report(gap: "it is larger than \(LinkFormat.sizeLimit >> 20) MiB") }
    return size <= LinkFormat.sizeLimit
  }

  private func report(gap: String) {
    let name = origin.description + KeyRules().secrets.redact(link: url.path)
    onGap?(Wording.printable("Links in \(name) may still lead to the real server: \(gap)."))
  }

  /// A slash may be escaped, and in UTF-16 a zero stands between the two.
  private static func mentionsURL(_ json: Data) -> Bool {
    ["//", "/\\", "/\0"].contains { json.range(of: Data($0.utf8)) != nil }
  }

  private func format(of reply: HTTPReply, start: Data) -> LinkFormat? {
    let type = reply.headers["Content-Type"]
    let isNoDocument = type?.hasPrefix("image/") == true || EventFraming(contentType: type) != nil
    return isNoDocument ? nil : LinkFormat(contentType: type, url: NormalizedURL(url), start: start)
  }

  private func rewritingLater(_ original: HTTPReply, as format: LinkFormat) -> HTTPReply {
    var reply = original
    for name in ["Content-Length", "Accept-Ranges"] { reply.headers[name] = nil }
    reply.headers[Self.unstored.name] = Self.unstored.value
    let type = original.headers["Content-Type"]
    reply.body = .stream(WholeBody(original.body) { rewrite($0, as: format, type: type) ?? $0 })
    return reply
  }

  func rewritingHeaders(of original: HTTPReply) -> HTTPReply {
    var reply = original
    reply.headers.fields = original.headers.fields.compactMap { field in
      // They would forbid the links that now lead here, or have lost their digests.
      if ["Content-Security-Policy", "Integrity-Policy"].contains(where: field.name.equalsIgnoringCase) { return nil }
      if field.name.equalsIgnoringCase("Set-Cookie") {
        return isProxied ? field : field.with(value: local(cookie: field.value))
      }
      let edits = HeaderLinks.find(in: field).compactMap { link in
        local(link.text, base: origin).map { ByteEdit(link.range, $0) }
      }
      guard !edits.isEmpty else { return field }
      return field.with(value: String(decoding: ByteEdit.apply(edits, to: Array(field.value.utf8)), as: UTF8.self))
    }
    return reply
  }

  /// Nil for a link that is relative to the document's path, and so works as it is, or that leads elsewhere.
  /// - Parameter base: The origin of a link that names none. Nil leaves such links alone.
  private func local(_ link: String, base: Origin?) -> String? {
    let link = link.utf8.first?.isSpace == true ? link.trimmed : link
    if let handshake = link.handshakeURL {
      return local(handshake, base: nil).map { "ws" + $0.dropFirst("http".count) }
    }
    let target: (origin: Origin, path: String)?
    if link.utf8.first == .slash {
      guard let base, !isProxied else { return nil }
      target = link.hasPrefix("//") ? AddressBook.split((base.isSecure ? "https:" : "http:") + link) : (base, link)
    } else {
      target = link.startsWithHTTPScheme ? AddressBook.split(link) : nil
    }
    guard let target, target.origin.isSecure || !isProxied else { return nil }
    let isKnown = target.origin == origin || addresses.knows(target.origin)
    return isKnown ? server + addresses.localPath(target.path, of: target.origin) : nil
  }

  /// A client would refuse a cookie for the real domain, and would not send a secure one back over http.
  private func local(cookie: String) -> String {
    // Browsers take a name such as `__Host-id` only with the attributes that it came with.
    guard !cookie.hasPrefix("__Host-"), !cookie.hasPrefix("__Secure-") else { return cookie }
    let parts = cookie.pieces(separatedBy: ";").map(\.trimmed)
    let attributes: [String] = parts.dropFirst().compactMap { attribute in
      let (name, value) = attribute.cut(at: "=")
      switch name.lowercased() {
      case "domain", "secure", "samesite", "partitioned": return nil
      case "path" where value?.hasPrefix("/") == true: return "Path=" + addresses.localPath(value ?? "/", of: origin)
      default: return attribute
      }
    }
    return (parts.prefix(1) + attributes).joined(separator: "; ")
  }
}

/// Reads a body to its end, and gives it out changed.
private final class WholeBody: BodyStream {
  private let source: ReplyBody
  private let change: Synchronized<(@Sendable (Data) -> Data)?>

  init(_ source: ReplyBody, change: @escaping @Sendable (Data) -> Data) {
    self.source = source
    self.change = Synchronized(change)
  }

  func next() async throws -> Data? {
    guard let change = change.withLock({ $0.take() }) else { return nil }
    let whole = change(try await source.collect())
    return whole.isEmpty ? nil : whole
  }

  func stop(_ cause: URLError) {
    if case .stream(let stream) = source { stream.stop(cause) }
  }
}
