import Foundation

/// Tells when a query asks for another resource than the one in a file whose name has no query.
enum QuerySelection {
  /// Parameters that page, by their letters alone, with the highest number that is still the first page.
  private static let firstPages: [String: Int] = [
    "page": 1, "pagenumber": 1, "pagenum": 1, "pageno": 1, "pageindex": 1, "paged": 1, "startindex": 1,
    "offset": 0, "pageoffset": 0, "skip": 0, "startat": 0, "cursor": 0, "pagecursor": 0, "nextcursor": 0,
    "startcursor": 0, "after": 0, "pageafter": 0, "before": 0, "pagebefore": 0, "startafter": 0, "startingafter": 0,
    "endingbefore": 0, "maxid": 0, "pagetoken": 0, "nextpagetoken": 0, "nexttoken": 0, "skiptoken": 0,
    "paginationtoken": 0, "continuation": 0, "continuationtoken": 0,
  ]
  /// Sizes, encodings and versions, which leave an asset what it is. `_` has no letters.
  private static let renditions: Set<String> = [
    "w", "width", "h", "height", "s", "size", "dpr", "scale", "fit", "crop", "resize", "quality", "format", "fm",
    "auto", "v", "ver", "version", "rev", "t", "ts", "timestamp", "cb", "",
  ]

  /// Why the file must not answer. Nil if it may.
  /// - Parameter siblings: The parameters in the names of the files beside it.
  static func objection(to query: [QueryItem], by file: FixtureFile, siblings: [QueryItem]) -> String? {
    for item in query {
      let word = letters(of: item.name)
      let value = item.value ?? ""
      // `start` is as often a date, and `q` a search.
      let number = value.wholeNumber
      if let first = word == "start" && number != nil ? 1 : firstPages[word] {
        if number.map({ $0 <= first }) ?? ["", "null"].contains(value) { continue }
        return "\(item) asks for a later page, which needs a file of its own"
      }
      guard siblings.contains(where: { $0.name == item.name }) else { continue }
      let isRendition = renditions.contains(word) || (word == "q" && number != nil)
      if isRendition && MediaType.kind(ofExtension: file.name.ext) != .data { continue }
      return "a file beside it shows that \(item.name) selects the reply; if it does not, put \"ignoreQuery\": "
        + "[\(JSONScanner.quoted(NameText.decoded(item.name)))] in \(FixturePath.configuration)"
    }
    return nil
  }

  private static func letters(of name: String) -> String {
    if name.consists(of: "abcdefghijklmnopqrstuvwxyz") { return name }
    return String(decoding: NameText.decoded(name).lowercased().utf8.filter(\.isLetter), as: UTF8.self)
  }
}
