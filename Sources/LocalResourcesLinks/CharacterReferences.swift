import LocalResourcesCore

/// `&amp;`, `&#38;` and their like, in HTML and XML.
enum CharacterReferences {
  private static let named: [(name: StaticString, byte: UInt8)] = [
    ("&amp;", .ampersand), ("&quot;", .quote), ("&apos;", .apostrophe), ("&lt;", .lessThan), ("&gt;", .greaterThan),
  ]

  /// Undoes the references in a range, lets `find` search the result, and maps the links' ranges back.
  static func links(in bytes: [UInt8], within range: Range<Int>, _ find: ([UInt8]) -> [Link]) -> [Link] {
    var source = ByteCursor(bytes, within: range)
    var value: [UInt8] = []
    var offsets: [Int32] = []
    while !source.isAtEnd {
      let start: Int = source.index
      if source.current == .ampersand, let character = take(&source) {
        value += character
        offsets += repeatElement(Int32(start), count: character.count)
      } else {
        value.append(bytes[start])
        offsets.append(Int32(start))
        source.index = start + 1
      }
    }
    offsets.append(Int32(range.upperBound))
    return find(value).map { found in
      var link: Link = found
      link.range = Int(offsets[link.range.lowerBound])..<Int(offsets[link.range.upperBound])
      link.escaping = .inMarkup(link.escaping)
      return link
    }
  }

  private static func take(_ source: inout ByteCursor) -> [UInt8]? {
    for (name, byte) in named where source.take(name) { return [byte] }
    guard source.take("&#") else { return nil }
    let radix: Int = source.take("x") ? 16 : 10
    defer { _ = source.take(";") }
    return source.takeCodePoint(radix: radix, digits: 8)
  }
}
