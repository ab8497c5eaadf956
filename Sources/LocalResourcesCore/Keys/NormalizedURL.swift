import Foundation

/// One item of a query, in canonical text. A flag has no value.
package struct QueryItem: Hashable, Sendable, CustomStringConvertible {
  package let name: String
  package let value: String?

  package init(name: String, value: String?) {
    self.name = name
    self.value = value
  }

  /// - Parameter isName: Whether the text is from a file's name, where the value may have wildcards.
  package init(_ text: String, isName: Bool = false) {
    self = text.withCString { start in
      let length = Int(strcspn(start, "="))
      return QueryItem(
        name: NameText.canonical(String(bytes: start, count: length)),
        value: start[length] == 0
          ? nil : (isName ? Wildcard.canonical : NameText.canonical)(String(cString: start + length + 1)))
    }
  }

  package var description: String {
    (name.holds("=") ? name.replacingAll("=", with: "%3D") : name)
      + (value.map { "=" + $0 } ?? "")
  }

  /// With `+` read as a space. `%2B` stays apart.
  package var withSpaces: QueryItem {
    func spaced(_ text: String) -> String {
      strpbrk(text, "+") == nil ? text : text.replacingAll("+", with: "%20")
    }
    return QueryItem(name: spaced(name), value: value.map(spaced))
  }

  /// By name, with repeats of one name left in their order.
  static func sorted(_ items: [QueryItem]) -> [QueryItem] {
    items.count < 2 ? items : items.sorted { $0.name < $1.name }
  }

  static func text(of items: [QueryItem]) -> String {
    items.isEmpty ? "" : items.map(\.description).joined(separator: "&")
  }
}

/// An http(s) URL without the differences that do not change what it names. Every part is canonical text.
package struct NormalizedURL: Hashable, Sendable, CustomStringConvertible {
  package var origin: Origin
  package var folders: [String] = []
  /// Empty after a trailing slash.
  package var leaf: String = ""
  package var query: [QueryItem] = []

  /// Nil unless `url` is http or https and has a host.
  package init?(_ url: URL) { self.init(text: url.absoluteString) }

  package init?(text: String) {
    guard let parsed = text.withCString(Self.init(characters:)) else { return nil }
    self = parsed
  }

  package init(origin: Origin, folders: [String], leaf: String, query: [QueryItem]) {
    self.origin = origin
    self.folders = folders
    self.leaf = leaf
    self.query = query
  }

  // libc does the scanning, because it is fast in unoptimised builds too.
  private init?(characters text: UnsafePointer<CChar>) {
    let isSecure = strncasecmp(text, "https://", 8) == 0
    guard isSecure || strncasecmp(text, "http://", 7) == 0 else { return nil }
    var cursor = text + (isSecure ? 8 : 7)
    var length = Int(strcspn(cursor, "@/?#"))
    while cursor[length] == .atSign {
      cursor += length + 1
      length = Int(strcspn(cursor, "@/?#"))
    }
    guard let origin = Origin(isSecure: isSecure, authority: String(bytes: cursor, count: length)) else { return nil }
    self.origin = origin
    cursor += length
    while cursor.pointee == .slash {
      length = Int(strcspn(cursor + 1, "/?#"))
      let segment = NameText.canonical(String(bytes: cursor + 1, count: length))
      cursor += length + 1
      if segment == ".." {
        _ = folders.popLast()
      } else if segment != "." {
        if cursor.pointee == .slash { folders.append(segment) } else { leaf = segment }
      }
    }
    guard cursor.pointee == .questionMark else { return }
    repeat {
      length = Int(strcspn(cursor + 1, "&#"))
      if length > 0 { query.append(QueryItem(String(bytes: cursor + 1, count: length))) }
      cursor += length + 1
    } while cursor.pointee == .ampersand
    query = QueryItem.sorted(query)
  }

  func with(query: [QueryItem]) -> NormalizedURL {
    NormalizedURL(origin: origin, folders: folders, leaf: leaf, query: query)
  }

  /// With each segment and each parameter's value changed.
  func mappingValues(_ change: (String) -> String) -> NormalizedURL {
    let items = query.map { QueryItem(name: $0.name, value: $0.value.map(change)) }
    return NormalizedURL(origin: origin, folders: folders.map(change), leaf: change(leaf), query: items)
  }

  package var path: String { folders.count == 0 ? "/" + leaf : "/" + folders.joined(separator: "/") + "/" + leaf }

  /// The digest in a `~long` name is taken of this text, so its form must never change.
  package var description: String { origin.description + path + (query.isEmpty ? "" : "?" + QueryItem.text(of: query)) }

  /// In lower case.
  package var fileExtension: String? { NameText.splitExtension(leaf).ext?.lowercased() }
}
