import LocalResourcesCore

/// Where the parts of a start tag stand. libxml2 says what a document means but not where, which rewriting needs.
struct XMLTag {
  private static let countLimit: Int = 500_000
  /// libxml2 compares each attribute with every other.
  private static let attributeLimit: Int = 256

  private(set) var attributes: [(name: String, value: Range<Int>)] = []
  /// From its end to the next tag.
  private(set) var content: Range<Int> = 0..<0

  /// In order. It means something only if the text is well-formed.
  static func all(in text: [UInt8]) throws(XMLReader.Failure) -> [XMLTag] {
    var cursor = ByteCursor(text, within: 0..<text.count)
    var tags: [XMLTag] = []
    skipText(&cursor)
    while !cursor.isAtEnd {
      cursor.advance()
      if cursor.isAt("!entity") { throw .declaresEntities }
      if cursor.current == .slash || cursor.isAt("!") {
        skipText(&cursor)
        continue
      }
      guard tags.count < countLimit else { throw .tooLarge }
      tags.append(try XMLTag(taking: &cursor))
    }
    return tags
  }

  private init(taking cursor: inout ByteCursor) throws(XMLReader.Failure) {
    cursor.skip { !$0.isSpace && $0 != .greaterThan }
    while true {
      let name: Range<Int> = cursor.skip { $0 != .equals && $0 != .greaterThan }
      guard cursor.take("=") else { break }
      guard attributes.count < Self.attributeLimit else { throw .tooLarge }
      cursor.skipSpace()
      let quote: UInt8 = cursor.current
      cursor.advance()
      let value: Range<Int> = cursor.skip { $0 != quote }
      attributes.append((cursor.text(cursor.trimming(name)), value))
      cursor.advance()
    }
    cursor.advance()
    let start: Int = cursor.index
    Self.skipText(&cursor)
    content = cursor.trimming(start..<cursor.index)
  }

  private static func skipText(_ cursor: inout ByteCursor) {
    while true {
      cursor.skip { $0 != .lessThan }
      if cursor.take("<!--") {
        cursor.skip(to: "-->")
      } else if cursor.take("<![cdata[") {
        cursor.skip(to: "]]>")
      } else if cursor.take("<?") {
        cursor.skip(to: "?>")
      } else {
        return
      }
    }
  }
}
