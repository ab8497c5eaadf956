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
    /// By all the names of a reply. Empty for a reply that is left to the initialiser.
    private let spellings: Synchronized<[String: [String]]> = .init([:])
    private let contentTypes: Synchronized<[String: ContentType]> = .init([:])

    init(_ table: FieldTable<HTTPURLResponse>) throws {
      fields = try table.field(.headerFields)
      length = try table.field(.contentLength)
      mimeType = try table.field(.mimeType)
      encoding = try table.field(.textEncoding)
    }

    /// Nil for what is too rare to be worth it: a repeated name, or a suggested file name.
    func make(url: URL, status: Int, headers: HTTPHeaders) -> HTTPURLResponse? {
      let count = headers.fields.count
      let names = spelling(of: headers, url: url)
      guard names.count == count,
        let response = HTTPURLResponse(url: url, statusCode: status, httpVersion: nil, headerFields: nil)
      else { return nil }
      var spelled: [String: String] = Dictionary(minimumCapacity: count)
      var index = 0
      while index < count {
        spelled[names[index]] = headers.fields[index].value
        index &+= 1
      }
      fields[response] = spelled
      if let text = headers["Content-Length"] { length[response] = Int64(text.wholeNumber ?? -1) }
      if let text = headers["Content-Type"] { (mimeType[response], encoding[response]) = contentType(text, url: url) }
      return response
    }

    private func spelling(of headers: HTTPHeaders, url: URL) -> [String] {
      var list = ""
      var index = 0
      while index < headers.fields.count {
        list += headers.fields[index].name + ":"
        index &+= 1
      }
      return spellings.withLock { known in
        if let names = known[list] { return names }
        if known.count >= Self.memoLimit { known = [:] }
        let isRare = headers.joined.count < headers.fields.count || headers["Content-Disposition"] != nil
        known[list] =
          isRare
          ? [] : headers.fields.compactMap { Self.ask([$0.name: ""], url: url).flatMap { fields[$0].keys.first } }
        return known[list] ?? []
      }
    }

    private func contentType(_ text: String, url: URL) -> ContentType {
      contentTypes.withLock { known in
        if let type = known[text] { return type }
        if known.count >= Self.memoLimit { known = [:] }
        let sample = Self.ask(["Content-Type": text], url: url)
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
