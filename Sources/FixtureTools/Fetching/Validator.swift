import Foundation
import LocalResourcesCore

/// What lets a server say that a reply has not changed.
struct Validator: Sendable, Equatable {
  /// An entity tag, which has quotes, or a date.
  let value: String
  /// A digest of the headers that hold links. A new page changes them, and not the body or its tag.
  let links: String
}

extension Validator {
  /// Nil if the reply has none that can be relied on.
  init?(_ fetched: Fetched) {
    let headers = fetched.sentHeaders
    guard fetched.reply.status == 200, fetched.address.payload == nil else { return nil }
    // A file that changes again within its second keeps its date (RFC 9110, 8.8.2.2), and a tag that is made of that.
    if let modified = headers["Last-Modified"], modified == headers["Date"], let date = HTTPDate.parse(modified),
      headers["ETag"]?.contains(String(Int(date.timeIntervalSince1970), radix: 16)) ?? true
    {
      return nil
    }
    guard let value = headers["ETag"].flatMap({ $0.hasSuffix("\"") ? $0 : nil }) ?? headers["Last-Modified"],
      value.utf8.count <= 256, value.utf8.allSatisfy({ $0 >= .space && $0 < .delete })
    else { return nil }
    self.init(value: value, links: Self.digest(ofLinksIn: headers))
  }

  private var isTag: Bool { value.hasSuffix("\"") }

  var condition: HTTPHeaders.Field { .init(isTag ? "If-None-Match" : "If-Modified-Since", value) }

  /// Whether a 304 is about this very reply. It need not repeat any header.
  func isConfirmed(by headers: HTTPHeaders) -> Bool {
    (isTag || headers["Last-Modified"] ?? value == value)
      && (headers.withLinks.isEmpty || Self.digest(ofLinksIn: headers) == links)
  }

  private static func digest(ofLinksIn headers: HTTPHeaders) -> String {
    let lines = headers.withLinks.map { $0.name.lowercased() + ":" + $0.value }
    return lines.isEmpty ? "-" : String(ContentHash.of(Data(lines.sorted().joined().utf8)).prefix(16))
  }
}
