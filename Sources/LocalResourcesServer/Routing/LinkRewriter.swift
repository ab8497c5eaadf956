import Foundation
import LocalResources
import LocalResourcesLinks

/// Changes the links in one reply so that those to fixture hosts lead back to the server.
struct LinkRewriter: Sendable {
  /// A larger document is rewritten off the server's thread, and so is sent whole and with no length.
  private static let promptLimit: Int = 1 << 20

  let addresses: AddressBook
  let cache: RewriteCache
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
    var reply: HTTPReply = rewritingHeaders(of: original)
    guard let length = reply.body.length, length > 0 else { return reply }
    let start: Data
    switch reply.body {
    case .data(let data): start = data
    case .file(let file, let range): start = try file.read(range.prefix(16))
    case .stream: return reply
    }
    guard let format = format(of: reply, start: start), isReadable(size: length) else { return reply }
    guard length <= Self.promptLimit else { return rewritingLater(reply, as: format) }
    var whole: Data = start
    if case .file(let file, let range) = reply.body { whole = try file.read(range) }
    guard let changed = rewrite(whole, as: format, type: reply.headers["Content-Type"]) else { return reply }
    reply.body = .data(changed)
    // A new host folder changes the body, though not the file.
    if let tag = reply.headers["ETag"], tag.hasSuffix("\"") {
      reply.headers["ETag"] = tag.dropLast() + "-\(changed.count)\""
    }
    return reply
  }

  /// For a reply from the network, to which the request's range has been applied already.
  func rewrite(fetched original: HTTPReply) -> HTTPReply {
    var reply: HTTPReply = rewritingHeaders(of: original)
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
    let key = RewriteCache.Key(
      url: url.absoluteString, server: server, isProxied: isProxied, format: format, contentType: type)
    if let last = cache.entry(for: key), last.original == body, last.known.allSatisfy({ isKnown($0.key) == $0.value }) {
      return last.changed
    }
    let document = LinkedDocument(body, format: format, contentType: type, url: url, findsImplied: false)
    if format != .script, format != .html, let gap = document.found.gaps.first { report(gap: gap) }
    // An app joins a path in JSON to a base URL of its own.
    let base: Origin? = format == .json ? nil : document.base == url ? origin : Origin(document.base)
    var known: [Origin: Bool] = [:]
    let changed: Data? = document.replacingLinks { link in
      local(link.text, base: link.base.flatMap(Origin.init) ?? (link.role == .base ? origin : base), known: &known)
    }
    cache.store(RewriteCache.Entry(original: body, changed: changed, known: known), for: key)
    return changed
  }

  private func isReadable(size: Int) -> Bool {
    if size > LinkFormat.sizeLimit { report(gap: "it is larger than \(LinkFormat.sizeLimit >> 20) MiB") }
    return size <= LinkFormat.sizeLimit
  }

  private func report(gap: String) {
    let name: String = origin.description + KeyRules().secrets.redact(link: url.path)
    onGap?(Wording.printable("Links in \(name) may still lead to the real server: \(gap)."))
  }

  private func isKnown(_ other: Origin) -> Bool { other == origin || addresses.knows(other) }

  private static func mentionsURL(_ json: Data) -> Bool {
    json.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      guard var cursor = bytes.baseAddress else { return false }
      let end: UnsafeRawPointer = cursor + bytes.count
      while let slash = memchr(cursor, Int32(UInt8.slash), end - cursor).map({ UnsafeRawPointer($0) }), slash + 1 < end
      {
        cursor = slash + 1
        let next: UInt8 = cursor.load(as: UInt8.self)
        // In UTF-16 a zero stands between the slashes.
        if next == .slash || next == .backslash || next == 0 { return true }
      }
      return false
    }
  }

  private func format(of reply: HTTPReply, start: Data) -> LinkFormat? {
    let type: String? = reply.headers["Content-Type"]
    // The commonest types need no closer look.
    if type == "application/json" && !url.absoluteString.holds("manifest") { return .json }
    if type?.utf8.starts(with: "image/".utf8) == true || EventFraming(contentType: type) != nil { return nil }
    return LinkFormat(contentType: type, url: NormalizedURL(url), start: start)
  }

  private func rewritingLater(_ original: HTTPReply, as format: LinkFormat) -> HTTPReply {
    var reply: HTTPReply = original
    for name in ["Content-Length", "ETag", "Accept-Ranges"] { reply.headers[name] = nil }
    let type: String? = original.headers["Content-Type"]
    reply.body = .stream(WholeBody(original.body) { rewrite($0, as: format, type: type) ?? $0 })
    return reply
  }

  private func rewritingHeaders(of original: HTTPReply) -> HTTPReply {
    var reply: HTTPReply = original
    var known: [Origin: Bool] = [:]
    reply.headers.fields = original.headers.fields.compactMap { field in
      if field.name.equalsIgnoringCase("Content-Type") { return field }
      // It names the real hosts, and would forbid the links that now lead here.
      if field.name.equalsIgnoringCase("Content-Security-Policy") { return nil }
      if field.name.equalsIgnoringCase("Set-Cookie") {
        return isProxied ? field : field.with(value: local(cookie: field.value))
      }
      let edits: [ByteEdit] = HeaderLinks.find(in: field).compactMap { link in
        local(link.text, base: origin, known: &known).map { ByteEdit(link.range, $0) }
      }
      guard !edits.isEmpty else { return field }
      return field.with(value: String(decoding: ByteEdit.apply(edits, to: Array(field.value.utf8)), as: UTF8.self))
    }
    return reply
  }

  /// Nil for a link that is relative to the document's path, and so works as it is, or that leads elsewhere.
  /// - Parameter base: The origin of a link that names none. Nil leaves such links alone.
  private func local(_ link: String, base: Origin?, known: inout [Origin: Bool]) -> String? {
    var link: String = link
    if link.utf8.first?.isSpace == true { link = link.trimmed }
    let target: (origin: Origin, path: String)?
    if link.utf8.first == .slash {
      guard let base, !isProxied else { return nil }
      target = link.hasPrefix("//") ? AddressBook.split((base.isSecure ? "https:" : "http:") + link) : (base, link)
    } else {
      target = strncasecmp(link, "http", 4) == 0 ? AddressBook.split(link) : nil
    }
    guard let target, target.origin.isSecure || !isProxied else { return nil }
    let isKnown: Bool = known[target.origin] ?? self.isKnown(target.origin)
    known[target.origin] = isKnown
    return isKnown ? server + addresses.localPath(target.path, of: target.origin) : nil
  }

  /// A client would refuse a cookie for the real domain, and would not send a secure one back over http.
  private func local(cookie: String) -> String {
    // Browsers take a name such as `__Host-id` only with the attributes that it came with.
    guard !cookie.hasPrefix("__Host-"), !cookie.hasPrefix("__Secure-") else { return cookie }
    let parts: [String] = cookie.pieces(separatedBy: ";").map(\.trimmed)
    let attributes: [String] = parts.dropFirst().compactMap { attribute in
      let (name, value): (String, String?) = attribute.cut(at: "=")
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
    let whole: Data = change(try await source.collect())
    return whole.isEmpty ? nil : whole
  }

  func stop(_ cause: URLError) {
    if case .stream(let stream) = source { stream.stop(cause) }
  }
}
