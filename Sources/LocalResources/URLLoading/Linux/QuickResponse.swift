#if canImport(FoundationNetworking)
  import Foundation

  /// Builds the same `HTTPURLResponse` as its initialiser, which here takes longer than all the rest of a request.
  ///
  /// Foundation is asked once how it spells each name and reads each Content-Type, and the answers are filled in from
  /// then on. If its fields have changed there is no such object, and the initialiser is used.
  final class QuickResponse: Sendable {
    private typealias ContentType = (mimeType: String?, encoding: String?)

    private static let memoLimit: Int = 1024

    private let fields: PrivateField<HTTPURLResponse, [String: String]>
    private let length: PrivateField<HTTPURLResponse, Int64>
    private let mimeType: PrivateField<HTTPURLResponse, String?>
    private let encoding: PrivateField<HTTPURLResponse, String?>
    private let spellings: Synchronized<[String: String]> = .init([:])
    private let contentTypes: Synchronized<[String: ContentType]> = .init([:])

    init(_ table: FieldTable<HTTPURLResponse>) throws {
      fields = try table.field(.headerFields)
      length = try table.field(.contentLength)
      mimeType = try table.field(.mimeType)
      encoding = try table.field(.textEncoding)
    }

    /// Nil for what is too rare to be worth it: a repeated name, or a suggested file name.
    func make(url: URL, status: Int, headers: HTTPHeaders) -> HTTPURLResponse? {
      guard headers["Content-Disposition"] == nil,
        let response = HTTPURLResponse(url: url, statusCode: status, httpVersion: nil, headerFields: nil)
      else { return nil }
      var spelled: [String: String] = Dictionary(minimumCapacity: headers.fields.count)
      var index = 0
      while index < headers.fields.count {
        let field: HTTPHeaders.Field = headers.fields[index]
        guard headers.firstIndex(of: field.name) == index, let name = spelling(of: field.name, url: url) else {
          return nil
        }
        spelled[name] = field.value
        index += 1
      }
      fields[response] = spelled
      if let text = headers["Content-Length"] { length[response] = Int64(text) ?? -1 }
      if let text = headers["Content-Type"] { (mimeType[response], encoding[response]) = contentType(text, url: url) }
      return response
    }

    private func spelling(of name: String, url: URL) -> String? {
      spellings.withLock { known in
        if let spelling = known[name] { return spelling }
        if known.count >= Self.memoLimit { known = [:] }
        known[name] = Self.ask([name: ""], url: url).flatMap { fields[$0].keys.first }
        return known[name]
      }
    }

    private func contentType(_ text: String, url: URL) -> ContentType {
      contentTypes.withLock { known in
        if let type = known[text] { return type }
        if known.count >= Self.memoLimit { known = [:] }
        let sample: HTTPURLResponse? = Self.ask(["Content-Type": text], url: url)
        let type: ContentType = (sample?.mimeType, sample?.textEncodingName)
        known[text] = type
        return type
      }
    }

    private static func ask(_ headers: [String: String], url: URL) -> HTTPURLResponse? {
      HTTPURLResponse(url: url, statusCode: 200, httpVersion: nil, headerFields: headers)
    }
  }
#endif
