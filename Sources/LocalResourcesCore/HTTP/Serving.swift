import Foundation

extension HTTPReply {
  /// The reply as a good server would send it to `request`: with a length, and cut down by HEAD, Range and
  /// preconditions (RFC 9110, sections 13 and 14).
  package func served(to request: HTTPRequest) -> HTTPReply {
    guard let length = body.length else { return self }
    var reply = self
    guard Self.allowsBody(status: status) else {
      reply.body = .data(Data())
      return reply
    }
    let isHead = request.method == "HEAD"
    let isEventStream = EventFraming(contentType: headers["Content-Type"]) != nil
    // A reply recorded for HEAD has no body, only the length that the server gave.
    let statesLength = isHead && length == 0 && headers["Content-Length"] != nil
    if !isEventStream && !statesLength { reply.headers["Content-Length"] = String(length) }
    let takesConditions = status == 200 && request.isSafe && !isEventStream
    if takesConditions {
      reply.headers["Accept-Ranges"] = "bytes"
      if !request.headers.fields.isEmpty { reply.applyConditions(of: request, length: length) }
    }
    if isHead { reply.body = .data(Data()) }
    return reply
  }

  /// Whether a 206 holds every byte, as the reply to `Range: bytes=0-` does.
  package var isWholeRange: Bool {
    guard let (span, total) = headers["Content-Range"]?.cut(at: "/"), let length = total?.wholeNumber else {
      return false
    }
    return span.equalsIgnoringCase("bytes 0-\(length - 1)") && length == body.length ?? length
  }

  private mutating func applyConditions(of request: HTTPRequest, length: Int) {
    if failsPrecondition(request.headers) {
      empty(status: 412)
    } else if isUnchanged(since: request.headers) {
      empty(status: 304)
      headers["Content-Length"] = nil
    } else if request.method == "GET", let range = request.headers["Range"].flatMap(ByteRange.init),
      request.headers["If-Range"].map(isCurrent(validator:)) ?? true
    {
      guard let part = range.resolved(length: length) else {
        empty(status: 416)
        headers["Content-Range"] = "bytes */\(length)"
        return
      }
      status = 206
      body = body.slice(part)
      headers["Content-Length"] = String(part.count)
      headers["Content-Range"] = "bytes \(part.lowerBound)-\(part.upperBound - 1)/\(length)"
    }
  }

  private mutating func empty(status: Int) {
    self.status = status
    body = .data(Data())
    headers["Content-Type"] = nil
    headers["Content-Length"] = "0"
  }

  private func failsPrecondition(_ conditions: HTTPHeaders) -> Bool {
    if let tags = conditions["If-Match"] { return !hasTag(among: tags, weakly: false) }
    return isModified(after: conditions["If-Unmodified-Since"]) == true
  }

  private func isUnchanged(since conditions: HTTPHeaders) -> Bool {
    if let tags = conditions["If-None-Match"] { return hasTag(among: tags, weakly: true) }
    return isModified(after: conditions["If-Modified-Since"]) == false
  }

  private func isCurrent(validator: String) -> Bool {
    !validator.hasPrefix("W/") && (validator == headers["ETag"] || validator == headers["Last-Modified"])
  }

  private func hasTag(among list: String, weakly: Bool) -> Bool {
    if list.trimmed == "*" { return true }
    guard let own = headers["ETag"], weakly || !own.hasPrefix("W/") else { return false }
    let opaque: (String) -> String = { weakly && $0.hasPrefix("W/") ? String($0.dropFirst(2)) : $0 }
    return list.pieces(separatedBy: ",").contains { opaque($0.trimmed) == opaque(own) }
  }

  /// Nil if either date is missing.
  private func isModified(after text: String?) -> Bool? {
    guard let date = text.flatMap(HTTPDate.parse), let own = headers["Last-Modified"].flatMap(HTTPDate.parse) else {
      return nil
    }
    return own > date
  }
}

/// A single range of a Range header. A list of several is ignored, as RFC 9110 allows.
enum ByteRange {
  case from(Int, through: Int)
  case last(Int)

  init?(header: String) {
    let (unit, span) = header.cut(at: "=")
    guard unit.trimmed.equalsIgnoringCase("bytes"), let (first, tail) = span?.trimmed.cut(at: "-"), let last = tail,
      (first + last).utf8.allSatisfy(\.isDigit), !(first + last).isEmpty
    else { return nil }
    // Digits that overflow lie past the end of any body.
    let start = Int(first) ?? .max
    let end = Int(last) ?? .max
    guard first.isEmpty || start <= end else { return nil }
    self = first.isEmpty ? .last(end) : .from(start, through: end)
  }

  static func isInBytes(_ header: String) -> Bool { header.cut(at: "=").head.trimmed.equalsIgnoringCase("bytes") }

  var startsAtBeginning: Bool {
    if case .from(0, _) = self { true } else { false }
  }

  func resolved(length: Int) -> Range<Int>? {
    switch self {
    case .from(let start, let end): start < length ? start..<min(end, length - 1) + 1 : nil
    case .last(let count): count > 0 && length > 0 ? max(0, length - count)..<length : nil
    }
  }
}
