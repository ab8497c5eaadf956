import Foundation
import LocalResourcesCore

/// An element of an XML document, with the places of its values.
final class MarkupElement {
  struct Value {
    var text: String = ""
    /// Between the quotes, or between the tags.
    var range: Range<Int> = 0..<0

    func link(as role: Link.Role, base: URL?) -> Link {
      Link(range: range, text: text.trimmed, escaping: .html, role: role, base: base)
    }
  }

  /// Without its prefix.
  let name: String
  /// By name, with any prefix.
  fileprivate(set) var attributes: [String: Value] = [:]
  fileprivate(set) var content: Value = .init()
  fileprivate(set) var children: [MarkupElement] = []

  fileprivate init(name: String) { self.name = name }

  subscript(attribute: String) -> String? { attributes[attribute]?.text.trimmed }

  func children(_ name: String) -> [MarkupElement] { children.filter { $0.name == name } }
}

/// Parses with libxml2, with entities, DTDs and the network off. The library is loaded when the first document needs
/// it, so that nothing has to link it.
enum XMLReader {
  enum Failure: String, Error {
    case noLibrary = "it is XML, and libxml2 is not installed"
    case malformed = "it is not well-formed XML"
    case declaresEntities = "it declares XML entities, which are never expanded"
    case tooDeep = "it has more than 256 levels of XML elements"
    case tooLarge = "it has more than 500,000 XML elements, or over 256 attributes in one"
  }

  private struct Library: Sendable {
    typealias Open =
      @convention(c) (UnsafeRawPointer?, Int32, UnsafeRawPointer?, UnsafePointer<CChar>, Int32) ->
      OpaquePointer?
    typealias Number = @convention(c) (OpaquePointer) -> Int32
    typealias Text = @convention(c) (OpaquePointer) -> UnsafePointer<CChar>?

    let open: Open
    let close: @convention(c) (OpaquePointer) -> Void
    let read, nodeType, isEmpty, nextAttribute: Number
    let name, localName, value: Text

    init?() {
      guard let library = SharedLibrary("xml2", versions: [2, 16]),
        let prepare: @convention(c) () -> Void = library.function("xmlInitParser"),
        let open: Open = library.function("xmlReaderForMemory"),
        let close: @convention(c) (OpaquePointer) -> Void = library.function("xmlFreeTextReader"),
        let read: Number = library.function("xmlTextReaderRead"),
        let nodeType: Number = library.function("xmlTextReaderNodeType"),
        let isEmpty: Number = library.function("xmlTextReaderIsEmptyElement"),
        let nextAttribute: Number = library.function("xmlTextReaderMoveToNextAttribute"),
        let name: Text = library.function("xmlTextReaderConstName"),
        let localName: Text = library.function("xmlTextReaderConstLocalName"),
        let value: Text = library.function("xmlTextReaderConstValue")
      else { return nil }
      prepare()
      (self.open, self.close, self.read, self.nodeType, self.isEmpty) = (open, close, read, nodeType, isEmpty)
      (self.nextAttribute, self.name, self.localName, self.value) = (nextAttribute, name, localName, value)
    }
  }

  /// libxml2's `xmlReaderTypes`.
  private enum Node: Int32 {
    case element = 1
    case text = 3
    case characterData = 4
    case end = 15
  }

  private static let library: Library? = .init()
  /// `XML_PARSE_NOERROR`, `NOWARNING`, `NONET` and `IGNORE_ENC`, since the text is UTF-8 by now.
  private static let options: Int32 = 1 << 5 | 1 << 6 | 1 << 11 | 1 << 21

  static func root(of text: [UInt8]) throws(Failure) -> MarkupElement {
    guard let library else { throw .noLibrary }
    let tags = try XMLTag.all(in: text)
    // Feeds often have a blank line before their declaration.
    let start: Int = text.firstIndex(of: .lessThan) ?? 0
    let root: MarkupElement? = text[start...].withUnsafeBytes { bytes in
      guard let reader = library.open(bytes.baseAddress, Int32(bytes.count), nil, "UTF-8", options) else { return nil }
      defer { library.close(reader) }
      return read(reader, tags: tags[...], with: library)
    }
    guard let root else { throw .malformed }
    return root
  }

  private static func read(_ reader: OpaquePointer, tags: ArraySlice<XMLTag>, with library: Library) -> MarkupElement? {
    func string(_ function: Library.Text) -> String { function(reader).map { String(cString: $0) } ?? "" }
    var tags = tags
    let document = MarkupElement(name: "")
    var open = [document]
    while case let status = library.read(reader), status != 0 {
      guard status == 1, let parent = open.last else { return nil }
      switch Node(rawValue: library.nodeType(reader)) {
      case .element:
        guard let tag = tags.popFirst(), open.count <= 256 else { return nil }
        let element = MarkupElement(name: string(library.localName))
        element.content.range = tag.content
        parent.children.append(element)
        if library.isEmpty(reader) == 0 { open.append(element) }
        while library.nextAttribute(reader) == 1 {
          let name = string(library.name)
          guard let range = tag.attributes.first(where: { $0.name == name })?.value else { continue }
          element.attributes[name] = MarkupElement.Value(text: string(library.value), range: range)
        }
      case .text, .characterData: parent.content.text += string(library.value)
      case .end: open.removeLast()
      case nil: break
      }
    }
    return document.children.first
  }
}

/// Where the parts of a start tag stand. libxml2 says what a document means but not where, which rewriting needs.
struct XMLTag {
  private static let countLimit: Int = 500_000
  /// libxml2 compares each attribute with every other.
  private static let attributeLimit: Int = 256

  private(set) var attributes: [(name: String, value: Range<Int>)] = []
  /// From its end to the next tag.
  private(set) var content: Range<Int> = 0..<0

  private var closesItself: Bool = false

  /// In order. It means something only if the text is well-formed.
  static func all(in text: [UInt8]) throws(XMLReader.Failure) -> [XMLTag] {
    var cursor = ByteCursor(text)
    var tags: [XMLTag] = []
    var depth = 0
    skipText(&cursor)
    while !cursor.isAtEnd {
      cursor.advance()
      if cursor.isAt("!entity") { throw .declaresEntities }
      if cursor.current == .slash || cursor.isAt("!") {
        if cursor.current == .slash { depth -= 1 }
        skipText(&cursor)
        continue
      }
      guard tags.count < countLimit else { throw .tooLarge }
      tags.append(try XMLTag(taking: &cursor))
      if tags.last?.closesItself == false { depth += 1 }
      guard depth <= 256 else { throw .tooDeep }
    }
    return tags
  }

  private init(taking cursor: inout ByteCursor) throws(XMLReader.Failure) {
    cursor.skip { !$0.isSpace && $0 != .greaterThan }
    while true {
      let name = cursor.skip { $0 != .equals && $0 != .greaterThan }
      guard cursor.take("=") else { break }
      guard attributes.count < Self.attributeLimit else { throw .tooLarge }
      cursor.skipSpace()
      let quote = cursor.current
      cursor.advance()
      let value = cursor.skip { $0 != quote }
      attributes.append((cursor.text(cursor.trimming(name)), value))
      cursor.advance()
    }
    closesItself = !cursor.isAtEnd && cursor.bytes[cursor.index - 1] == .slash
    cursor.advance()
    let start = cursor.index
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
